//! A schema may gain fields and alternatives, and lose none.

use serde_json::{Value, json};

use crate::support::repository;

/// Puts each definition in the place of the references to it, so that renaming a type changes nothing.
fn inlined(part: &Value, schema: &Value) -> Value {
    match part {
        Value::Array(items) => items.iter().map(|item| inlined(item, schema)).collect(),
        Value::Object(fields) => {
            let target =
                part["$ref"].as_str().map(|path| inlined(schema.pointer(&path[1..]).unwrap(), schema));
            let mut whole = target.unwrap_or(json!({}));
            for (name, field) in fields.iter().filter(|field| !["$ref", "$defs"].contains(&field.0.as_str()))
            {
                whole[name] = inlined(field, schema);
            }
            whole
        }
        _ => part.clone(),
    }
}

/// The path of something that `old` has and `new` lacks. A request may also not need more than it did.
fn lost(old: &Value, new: &Value, is_request: bool) -> Option<String> {
    match (old, new) {
        (Value::Object(_), _) if is_request && new["required"] != old["required"] => {
            Some("/required".to_owned())
        }
        (Value::Object(fields), _) => fields
            .iter()
            .find_map(|(name, field)| Some(format!("/{name}{}", lost(field, &new[name], is_request)?))),
        (Value::Array(items), Value::Array(now)) => {
            let is_kept = |item: &Value| now.iter().any(|other| lost(item, other, is_request).is_none());
            items.iter().position(|item| !is_kept(item)).map(|index| format!("/{index}"))
        }
        _ => (old != new).then(String::new),
    }
}

#[test]
fn every_schema_has_all_that_it_had() {
    for name in ["run-report", "catalog", "doctor", "serve-request", "serve-response"] {
        let name = format!("schema/{name}-v1.schema.json");
        let [old, new] = [super::released(&name), repository().join(&name)].map(|path| {
            let schema: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
            inlined(&schema, &schema)
        });
        assert_eq!(lost(&old, &new, name.contains("request")), None, "{name}");
    }
}

#[test]
fn a_removed_field_a_changed_type_and_a_new_requirement_are_losses() {
    let old = json!({"properties": {"a": {"type": "string"}}, "required": ["a"]});
    let wider = json!({"properties": {"a": {"type": "string"}, "b": true}, "required": ["a", "b"]});
    assert_eq!(lost(&old, &wider, false), None);
    assert_eq!(lost(&old, &wider, true).unwrap(), "/required");
    assert_eq!(lost(&wider, &old, false).unwrap(), "/properties/b");
    let retyped = json!({"properties": {"a": {"type": "integer"}}, "required": ["a"]});
    assert_eq!(lost(&old, &retyped, false).unwrap(), "/properties/a/type");
}
