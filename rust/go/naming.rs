//! What the go command makes of a file by its path, which has forward slashes.

pub fn is_test(path: &str) -> bool {
    path.ends_with("_test.go")
}

/// A Go file that is not a test.
pub fn is_source(path: &str) -> bool {
    path.ends_with(".go") && !is_test(path)
}

/// It is compiled or linked, though it is not Go.
pub fn is_other_source(path: &str) -> bool {
    const EXTENSIONS: &str = "c cc cpp cxx m h hh hpp hxx f F f90 s S sx syso";
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.split(' ').any(|known| known == extension))
}

pub fn is_module_file(path: &str) -> bool {
    ["go.mod", "go.work"].contains(&path.rsplit('/').next().unwrap_or_default())
}

pub fn is_test_data(path: &str) -> bool {
    path.split('/').any(|part| part == "testdata")
}
