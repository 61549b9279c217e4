//! A regular expression, and the fields that its groups fill.

use compact_str::CompactString;

use crate::java::{Matcher, Regex};
use crate::{Map, Type, Value};

#[derive(Debug)]
pub(super) struct Pattern {
    pub regex: Regex,
    fields: Vec<Field>,
}

#[derive(Debug)]
struct Field {
    name: CompactString,
    /// The first that took part in the match is the value.
    groups: Vec<usize>,
    value_type: Type,
}

impl Pattern {
    /// A name may end in `:int` or `:float`.
    pub fn of_names(regex: Regex) -> Result<Pattern, String> {
        let mut fields = Vec::new();
        for (group, name) in regex.group_names() {
            let (name, value_type) = match name.split_once(':') {
                None => (name, Type::String),
                Some((name, "int" | "long")) => (name, Type::Long),
                Some((name, "float" | "double")) => (name, Type::Double),
                Some((name, other)) => return Err(format!("The type of `{name}` is `{other}`. Use `int` or `float`.")),
            };
            add(&mut fields, name, group, value_type);
        }
        Ok(Pattern { regex, fields })
    }

    pub fn of_numbers(regex: Regex, numbered: &[(String, usize)]) -> Result<Pattern, String> {
        let (mut fields, count) = (Vec::new(), regex.group_count());
        for (name, group) in numbered {
            if *group > count {
                return Err(format!("`{name}` takes group {group}, but the regular expression has only {count}."));
            }
            add(&mut fields, name, *group, Type::String);
        }
        Ok(Pattern { regex, fields })
    }

    /// `matcher` has just matched the line. A pattern that names nothing gives the line itself.
    pub fn fields(&self, matcher: &Matcher, line: &str) -> Result<Map, String> {
        let mut fields = Map::with_capacity(self.fields.len());
        for Field { name, groups, value_type } in &self.fields {
            let unfit = |text| format!("`{text}` in {name} is not a {value_type}. Change the pattern or the type.");
            let value = match (groups.iter().find_map(|&group| matcher.group(group, line)), value_type) {
                (None, _) => Value::Null(*value_type),
                (Some(text), Type::Long) => Value::Long(text.parse().map_err(|_| unfit(text))?),
                (Some(text), Type::Double) => Value::Double(text.parse().map_err(|_| unfit(text))?),
                (Some(text), _) => text.into(),
            };
            fields.push_new(name.clone(), value);
        }
        if fields.is_empty() {
            fields.push_new("parsedLine".into(), line.into());
        }
        Ok(fields)
    }
}

fn add(fields: &mut Vec<Field>, name: &str, group: usize, value_type: Type) {
    match fields.iter_mut().find(|field| field.name == name) {
        Some(field) => field.groups.push(group),
        None => fields.push(Field { name: name.into(), groups: vec![group], value_type }),
    }
}
