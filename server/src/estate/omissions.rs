//! The secrets that an estate leaves out: where they are, and putting back those that are supplied or that the hub has.

use millrace_model::secrets::LEFT_OUT;
use millrace_protocol::estate::SuppliedSecrets;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Error, Result};

/// The columns by which a row is known when rows come and go around it.
const NAMING_COLUMNS: [&str; 5] = ["id", "name", "key", "field", "attribute"];

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Place {
    /// For a values file: `stages.upload.settings.password`, and then `#2` for the second secret in one text.
    pub name: String,
    /// For finding it in a file: `stages[1].settings.password`.
    pub path: String,
}

impl Place {
    /// No run reads these, so a secret may stay left out there.
    pub fn is_idle(&self) -> bool {
        ["tests[", "test_origin."].iter().any(|start| self.path.starts_with(start))
            || self.path.ends_with("description")
    }

    fn then(&self, name: &str, path: &str) -> Self {
        let join = |start: &str, step: &str| format!("{start}{step}").trim_start_matches('.').to_owned();
        Self { name: join(&self.name, name), path: join(&self.path, path) }
    }

    fn of_mark(&self, at: usize) -> Self {
        if at == 0 { self.clone() } else { self.then(&format!("#{}", at + 1), "") }
    }
}

/// Every text with its place, but for those in a box's copy, which are its fragment's.
pub fn texts(thing: &impl Serialize) -> Vec<(Place, String)> {
    let mut found = Vec::new();
    visit(&mut json!(thing), &Place::default(), &mut |place, text| found.push((place.clone(), text.clone())));
    found
}

pub fn left_out(thing: &impl Serialize) -> Vec<Place> {
    let marks = |(place, text): (Place, String)| (0..text.matches(LEFT_OUT).count()).map(move |at| place.of_mark(at));
    texts(thing).into_iter().flat_map(marks).collect()
}

pub fn has_any(thing: &impl Serialize) -> bool {
    json!(thing).to_string().contains(LEFT_OUT)
}

pub fn supply<T: Clone + Serialize + DeserializeOwned>(wanted: &T, secrets: &SuppliedSecrets) -> Result<T> {
    if secrets.is_empty() {
        return Ok(wanted.clone());
    }
    let mut value = json!(wanted);
    visit(&mut value, &Place::default(), &mut |place, text| {
        *text = filled(text, |at| secrets.0.get(&place.of_mark(at).name).map(String::as_str));
    });
    serde_json::from_value(value).map_err(Error::internal)
}

/// `shown` is `stored` as an estate has it. Whatever `wanted` has as it is shown becomes as it is stored.
pub fn restore<T: Serialize + DeserializeOwned>(wanted: &T, shown: &T, stored: &T) -> Result<T> {
    let mut value = json!(wanted);
    restore_value(&mut value, &json!(shown), &json!(stored));
    serde_json::from_value(value).map_err(Error::internal)
}

fn visit(value: &mut Value, place: &Place, found: &mut dyn FnMut(&Place, &mut String)) {
    match value {
        Value::String(text) => found(place, text),
        Value::Array(items) => {
            for (at, item) in items.iter_mut().enumerate() {
                let index = format!("[{at}]");
                let name = item["id"].as_str().map_or_else(|| index.clone(), |id| format!(".{id}"));
                visit(item, &place.then(&name, &index), found);
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter_mut().filter(|(name, it)| *name != "fragment" || !it.is_object()) {
                let step = format!(".{name}");
                visit(member, &place.then(&step, &step), found);
            }
        }
        _ => {}
    }
}

fn restore_value(wanted: &mut Value, shown: &Value, stored: &Value) {
    match (wanted, shown, stored) {
        (wanted, shown, stored) if wanted == shown => wanted.clone_from(stored),
        (Value::String(wanted), Value::String(shown), Value::String(stored)) => {
            if let Some(secrets) = secrets_in(shown, stored).filter(|_| keeps_marks(wanted, shown)) {
                *wanted = filled(wanted, |at| secrets.get(at).copied());
            }
        }
        (Value::Array(wanted), Value::Array(shown), Value::Array(_)) => {
            for (at, partner) in partners(wanted, shown).into_iter().enumerate() {
                partner.into_iter().for_each(|old| restore_value(&mut wanted[at], &shown[old], &stored[old]));
            }
        }
        (Value::Object(wanted), Value::Object(shown), Value::Object(_)) => {
            for (name, member) in wanted {
                shown.get(name).into_iter().for_each(|shown| restore_value(member, shown, &stored[name]));
            }
        }
        _ => {}
    }
}

/// For each row, the old one that it was: an equal, or else one of its name. A row with no name is known by its place.
fn partners(wanted: &[Value], old: &[Value]) -> Vec<Option<usize>> {
    let name = |row: &Value| NAMING_COLUMNS.iter().find_map(|column| row.get(column).cloned());
    let (mut partners, mut is_taken) = (vec![None; wanted.len()], vec![false; old.len()]);
    let is_equal = |new: usize, at: usize| wanted[new] == old[at];
    let is_alike = |new: usize, at: usize| match name(&wanted[new]) {
        None => new == at && wanted.len() == old.len(),
        known => known == name(&old[at]),
    };
    for is_match in [&is_equal as &dyn Fn(usize, usize) -> bool, &is_alike] {
        for (new, partner) in partners.iter_mut().enumerate().filter(|(_, partner)| partner.is_none()) {
            *partner = (0..old.len()).find(|at| !is_taken[*at] && is_match(new, *at));
            partner.iter().for_each(|at| is_taken[*at] = true);
        }
    }
    partners
}

/// What stands in `stored` where `shown` has its marks.
fn secrets_in<'a>(shown: &str, stored: &'a str) -> Option<Vec<&'a str>> {
    let (start, rest) = shown.split_once(LEFT_OUT)?;
    let mut between: Vec<_> = rest.split(LEFT_OUT).collect();
    let (mut rest, mut secrets) = (stored.strip_prefix(start)?.strip_suffix(between.pop()?)?, Vec::new());
    for part in between {
        let (secret, after) = rest.split_once(part)?;
        secrets.push(secret);
        rest = after;
    }
    secrets.push(rest);
    Some(secrets)
}

/// Whether each mark of an edited text is surely the one that it was. One of several is known by what leads up to it.
fn keeps_marks(wanted: &str, shown: &str) -> bool {
    fn leads(text: &str) -> Vec<&str> {
        let lead = |(at, _)| text[..at].trim_end().rsplit(['\n', '?', '&', ';']).next().unwrap_or_default().trim();
        text.match_indices(LEFT_OUT).map(lead).collect()
    }
    let (new, old) = (leads(wanted), leads(shown));
    new == old || (new.len(), old.len()) == (1, 1)
}

fn filled<'a>(text: &str, secret: impl Fn(usize) -> Option<&'a str>) -> String {
    let mut parts = text.split(LEFT_OUT);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.enumerate().fold(start, |text, (at, part)| text + secret(at).unwrap_or(LEFT_OUT) + part)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restored(wanted: Value, shown: Value, stored: Value) -> Value {
        let marked = |value: Value| serde_json::from_str(&value.to_string().replace('*', LEFT_OUT)).unwrap();
        let value: Value = restore(&marked(wanted), &marked(shown), &stored).unwrap();
        serde_json::from_str(&value.to_string().replace(LEFT_OUT, "*")).unwrap()
    }

    #[test]
    fn a_secret_follows_its_row_and_goes_to_no_other() {
        let rows =
            |rows: &[(&str, &str)]| rows.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let found = restored(
            rows(&[("new", "*"), ("b", "*"), ("a", "*")]),
            rows(&[("a", "*"), ("b", "*"), ("c", "*")]),
            rows(&[("a", "1"), ("b", "2"), ("c", "3")]),
        );
        assert_eq!(found, rows(&[("new", "*"), ("b", "2"), ("a", "1")]));
    }

    #[test]
    fn an_edited_text_keeps_its_secrets_unless_they_may_have_changed_places() {
        let edited = |text: &str| restored(json!(text), json!("a = '*'\nb = '*'\n"), json!("a = '1'\nb = '2'\n"));
        assert_eq!(edited("start()\na = '*'\n\nb = '*'"), "start()\na = '1'\n\nb = '2'");
        assert_eq!(edited("b = '*'\na = '*'"), "b = '*'\na = '*'");
        assert_eq!(edited("b = '*'"), "b = '*'");
        assert_eq!(restored(json!("x://me:*@h/new"), json!("x://me:*@h"), json!("x://me:1@h")), "x://me:1@h/new");
    }

    #[test]
    fn each_secret_of_a_text_has_a_place_of_its_own() {
        let wanted = json!({"stages": [{"id": "call", "settings": {"script": format!("{LEFT_OUT} {LEFT_OUT}")}}]});
        let secrets = SuppliedSecrets([("stages.call.settings.script#2".to_owned(), "two".to_owned())].into());
        let supplied = supply(&wanted, &secrets).unwrap();
        assert_eq!(supplied["stages"][0]["settings"]["script"], format!("{LEFT_OUT} two"));
        let places: Vec<_> = left_out(&supplied).into_iter().map(|place| [place.name, place.path]).collect();
        assert_eq!(places, [["stages.call.settings.script", "stages[0].settings.script"]]);
    }
}
