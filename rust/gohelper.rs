//! The Go source that `build.rs` packed into the binary.

/// Each file's path below `gohelper/`, and its text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/gohelper.rs"));

#[cfg(test)]
pub fn text_of(path: &str) -> &'static str {
    FILES.iter().find(|file| file.0 == path).expect("it is packed").1
}
