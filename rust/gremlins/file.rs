//! Finds and reads `.gremlins.yaml`.

use std::path::PathBuf;

use camino::Utf8Path;
use serde_json::Value;

use super::keys::{self, EXCLUDE, KEYS, Layer, Source, Stated};
use crate::config::values::suggestion;
use crate::error::{Code, Error, OnPath, Result, Warning};

/// The file that gremlins 0.6 would read. Its order differs from its manual's, and puts the project last.
fn find(start: &Utf8Path) -> Option<PathBuf> {
    let home = std::env::home_dir();
    let settings = std::env::var_os("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let settings = settings.or_else(|| Some(home.as_ref()?.join(".config")));
    let directories = [
        cfg!(unix).then(|| PathBuf::from("/etc/gremlins")),
        settings.map(|settings| settings.join("gremlins/gremlins")),
        home.map(|home| home.join(".gremlins")),
        start.ancestors().find(|directory| directory.join("go.mod").is_file()).map(PathBuf::from),
        Some(start.into()),
    ];
    let names = |directory: PathBuf| [".gremlins.yaml", ".gremlins.yml"].map(|name| directory.join(name));
    directories.into_iter().flatten().flat_map(names).find(|path| path.is_file())
}

pub fn read(start: &Utf8Path, named: Option<&Utf8Path>, warnings: &mut Vec<Warning>) -> Result<Layer> {
    match named.map(|path| start.join(path).into()).or_else(|| find(start)) {
        Some(path) => parse(&std::fs::read(&path).on("read", &path)?, &path.to_string_lossy(), warnings),
        None => Ok(Layer::default()),
    }
}

pub fn parse(bytes: &[u8], name: &str, warnings: &mut Vec<Warning>) -> Result<Layer> {
    let refuse = |cause: &str| {
        Error::new(
            Code::BadGremlinsSetting,
            format!("{name}: {cause}"),
            "correct the file, whose settings stand under keys such as `unleash:` and `mutants:`",
        )
    };
    // A tag or a pattern such as `n` or `010` is text.
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true, with_snippet: false };
    let document: Value =
        serde_saphyr::from_reader_with_options(bytes, options).map_err(|error| refuse(&error.to_string()))?;
    if !document.is_object() && !document.is_null() {
        return Err(refuse("it holds no keys, such as `unleash:`"));
    }
    let known: Vec<&str> = KEYS.iter().map(|key| key.name.as_str()).collect();
    let (mut layer, mut unread) = (Layer::default(), vec![(String::new(), &document)]);
    while let Some((key, value)) = unread.pop() {
        let values = match value {
            Value::Null => continue,
            Value::Object(table) if !known.contains(&key.as_str()) => {
                let below =
                    |name: &str| format!("{key}.{}", name.to_lowercase()).trim_start_matches('.').into();
                unread.extend(table.iter().map(|(name, value)| (below(name), value)));
                continue;
            }
            _ if !known.contains(&key.as_str()) => {
                let fix = suggestion(&key, known.iter().copied())
                    .map_or_else(|| "remove it".to_owned(), |near| format!("did you mean `{near}`?"));
                let message = format!("{name}: `{key}` is no key of gremlins 0.6, and has no effect");
                warnings.push(Warning::new(Code::BadGremlinsSetting, message, fix));
                continue;
            }
            Value::Array(items) if key == EXCLUDE => items.iter().map(text_of).collect(),
            single => text_of(single).map(|text| keys::values_in(&key, &text)),
        };
        let values = values.ok_or_else(|| refuse(&format!("`{key}` cannot be {value}")))?;
        layer.0.insert(key, Stated { values, source: Source::File(name.to_owned()) });
    }
    Ok(layer)
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}
