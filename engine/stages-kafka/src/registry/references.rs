//! Makes one schema of a schema and those that it refers to by name.

use std::collections::HashMap;

use millrace_stage::Json;

/// `named` has the text of each type by its full name. Avro wants a type defined where it is first used.
pub fn write_in(schema: &str, mut named: HashMap<String, String>) -> serde_json::Result<String> {
    let mut schema = serde_json::from_str(schema)?;
    define(&mut schema, "", &mut named)?;
    Ok(schema.to_string())
}

fn define(kind: &mut Json, namespace: &str, undefined: &mut HashMap<String, String>) -> serde_json::Result<()> {
    match kind {
        Json::String(name) => {
            let Some(text) = undefined.remove(&format!("{namespace}.{name}")).or_else(|| undefined.remove(name)) else {
                return Ok(());
            };
            *kind = serde_json::from_str(&text)?;
            define(kind, "", undefined)
        }
        Json::Array(items) => items.iter_mut().try_for_each(|item| define(item, namespace, undefined)),
        Json::Object(parts) => {
            let part = |name| parts.get(name).and_then(Json::as_str);
            let qualifier = part("name").and_then(|name| name.rsplit_once('.')).map(|(qualifier, _)| qualifier);
            let namespace = qualifier.or(part("namespace")).unwrap_or(namespace).to_owned();
            let mut inner =
                parts.iter_mut().filter(|(name, _)| ["type", "fields", "items", "values"].contains(&name.as_str()));
            inner.try_for_each(|(_, kind)| define(kind, &namespace, undefined))
        }
        _ => Ok(()),
    }
}
