//! Grok: regular expressions put together from named parts, as in `%{IP:client}`.

use std::collections::HashMap;

use crate::java::Regex;

const STANDARD: &str = include_str!("patterns.grok");
const MAX_DEPTH: usize = 32;
/// In bytes. Definitions that each use the last one twice would otherwise grow without bound.
const MAX_LENGTH: usize = 256 * 1024;

pub(super) struct Dictionary<'a>(HashMap<&'a str, &'a str>);

impl<'a> Dictionary<'a> {
    /// The standard patterns, and these, which may replace them.
    pub fn with(definitions: &'a str) -> Result<Self, String> {
        let lines = STANDARD.lines().chain(definitions.lines()).map(str::trim);
        let entries = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
            let incomplete = || format!("The definition `{line}` needs a name, a space and a pattern.");
            let (name, pattern) = line.split_once([' ', '\t']).ok_or_else(incomplete)?;
            Ok((name, pattern.trim_start()))
        });
        entries.collect::<Result<_, String>>().map(Self)
    }

    pub fn compile(&self, pattern: &str) -> Result<Regex, String> {
        let mut expanded = String::new();
        self.expand(pattern, 0, &mut expanded)?;
        Regex::compile(&expanded).map_err(|error| error.to_string().replace(&expanded, pattern))
    }

    fn expand(&self, mut pattern: &str, depth: usize, out: &mut String) -> Result<(), String> {
        while let Some((before, after)) = pattern.split_once("%{") {
            let (reference, rest) = after.split_once('}').ok_or("A `%{` lacks its `}`.")?;
            let (name, field) =
                reference.split_once(':').map_or((reference, None), |(name, field)| (name, Some(field)));
            let unknown = || format!("There is no grok pattern named `{name}`. Add its definition.");
            let definition = self.0.get(name).ok_or_else(unknown)?;
            if depth == MAX_DEPTH {
                return Err(format!("The grok pattern `{name}` is defined by way of itself."));
            }
            if out.len() > MAX_LENGTH {
                return Err("The grok pattern is too large once its parts are filled in. Simplify it.".to_owned());
            }
            out.push_str(before);
            out.extend(field.map_or(["(?", "", ":"], |field| ["(?<", field, ">"]));
            self.expand(definition, depth + 1, out)?;
            out.push(')');
            pattern = rest;
        }
        out.push_str(pattern);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_standard_pattern_compiles() {
        let dictionary = Dictionary::with("").unwrap();
        let whole: String = dictionary.0.keys().map(|name| format!("%{{{name}}}|")).collect();
        let mut expanded = String::new();
        dictionary.expand(&whole, 0, &mut expanded).unwrap();
        assert_eq!(Regex::compile(&expanded).err(), None);
    }
}
