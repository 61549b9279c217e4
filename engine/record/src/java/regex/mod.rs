//! Java's regular expressions. Those without look-around or back references run in linear time.

mod matcher;
mod translate;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use matcher::Linear;
pub use matcher::Matcher;
use translate::{LINE_ENDS, Translation};

use super::Error;

/// Where each group matched, in bytes. Group 0 is the whole match.
pub type Groups = Vec<Option<Range<usize>>>;

/// Cheap to clone. Matching fails only where a pattern backtracks past the limit.
#[derive(Debug, Clone)]
pub struct Regex(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    pattern: String,
    /// The name of each group from 1.
    names: Vec<Option<String>>,
    usual: Engines,
    /// `$` also matches before a closing line break. That takes look-ahead, so only such texts pay for it.
    before_line_end: Option<Engines>,
    linear: Linear,
}

#[derive(Debug)]
struct Engines {
    search: fancy_regex::Regex,
    whole: fancy_regex::Regex,
}

impl Engines {
    fn new(pattern: &str) -> Result<Engines, String> {
        let build = |pattern: &str| {
            fancy_regex::Regex::new(pattern).map_err(|error| match error {
                // The position would be one in the translation, which the user never sees.
                fancy_regex::Error::ParseError(_, reason) => reason.to_string(),
                other => other.to_string(),
            })
        };
        Ok(Engines { search: build(pattern)?, whole: build(&format!(r"\A(?:{pattern})\z"))? })
    }
}

impl Regex {
    pub fn compile(pattern: &str) -> Result<Regex, Error> {
        let compile = || -> Result<Compiled, String> {
            let (usual, exact) = (Translation::of(pattern, false)?, Translation::of(pattern, true)?);
            Ok(Compiled {
                pattern: pattern.to_owned(),
                before_line_end: (exact.text != usual.text).then(|| Engines::new(&exact.text)).transpose()?,
                usual: Engines::new(&usual.text)?,
                names: usual.names,
                linear: Linear::default(),
            })
        };
        let compiled =
            compile().map_err(|reason| Error(format!("`{pattern}` is not a regular expression. {reason}")))?;
        Ok(Regex(Arc::new(compiled)))
    }

    /// Not counting group 0.
    pub fn group_count(&self) -> usize {
        self.0.names.len()
    }

    /// The number and the name of each group that has one.
    pub fn group_names(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(&self.0.names).filter_map(|(number, name)| Some((number, name.as_deref()?)))
    }

    /// Whether the whole text matches.
    pub fn matches(&self, text: &str) -> Result<bool, Error> {
        self.engines(text).whole.is_match(text).map_err(|_| self.gave_up())
    }

    /// The groups, if the whole text matches.
    pub fn match_groups(&self, text: &str) -> Result<Option<Groups>, Error> {
        self.groups(&self.engines(text).whole, text, 0)
    }

    /// The groups of the first match anywhere in the text.
    pub fn find(&self, text: &str) -> Result<Option<Groups>, Error> {
        self.groups(&self.engines(text).search, text, 0)
    }

    /// In `replacement`, `$1` and `${name}` are groups and a backslash takes the next character as it is.
    /// Fails once the result is longer than `limit` bytes.
    pub fn replace_all<'t>(&self, text: &'t str, replacement: &str, limit: usize) -> Result<Cow<'t, str>, Error> {
        let search = &self.engines(text).search;
        let mut out = String::new();
        let (mut copied, mut position) = (0, 0);
        while position <= text.len()
            && let Some(groups) = self.groups(search, text, position)?
            && let Some(found) = groups[0].clone()
        {
            out.push_str(&text[copied..found.start]);
            self.expand(replacement, |group| groups[group].clone().map_or("", |range| &text[range]), &mut out, limit)?;
            copied = found.end;
            let step = if found.is_empty() { text[copied..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            position = copied + step;
        }
        Ok(if position == 0 { text.into() } else { (out + &text[copied..]).into() })
    }

    /// The text between the matches, in at most `most` pieces. An empty match at the start cuts nothing off.
    pub fn split<'t>(&self, text: &'t str, most: usize) -> Result<Vec<&'t str>, Error> {
        let search = &self.engines(text).search;
        let mut pieces = Vec::new();
        let (mut start, mut position) = (0, 0);
        while pieces.len() + 1 < most
            && position <= text.len()
            && let Some(found) = search.find_from_pos(text, position).map_err(|_| self.gave_up())?
        {
            if found.end() > 0 {
                pieces.push(&text[start..found.start()]);
            }
            start = found.end();
            let step =
                if found.range().is_empty() { text[start..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            position = start + step;
        }
        pieces.push(&text[start..]);
        Ok(pieces)
    }

    fn expand<'t>(
        &self,
        replacement: &str,
        group: impl Fn(usize) -> &'t str,
        out: &mut String,
        limit: usize,
    ) -> Result<(), Error> {
        let refuse = |reason: &str| Error(format!("The replacement `{replacement}` {reason}"));
        let mut characters = replacement.chars();
        while let Some(c) = characters.next() {
            match c {
                '\\' => out.push(characters.next().ok_or_else(|| refuse("ends in a backslash. Double it"))?),
                '$' => {
                    let (number, rest) = self.reference(characters.as_str()).ok_or_else(|| {
                        refuse("names a group that the regular expression lacks. For a dollar sign, write `\\$`")
                    })?;
                    out.push_str(group(number));
                    characters = rest.chars();
                }
                _ => out.push(c),
            }
            if out.len() > limit {
                return Err(refuse(&format!("makes the text longer than {limit} bytes")));
            }
        }
        Ok(())
    }

    /// The group that is named after a `$`, and the text after the name.
    fn reference<'r>(&self, text: &'r str) -> Option<(usize, &'r str)> {
        if let Some(braced) = text.strip_prefix('{') {
            let (name, rest) = braced.split_once('}')?;
            return Some((translate::group_named(&self.0.names, name)?, rest));
        }
        translate::group_numbered(text, self.group_count())
    }

    fn engines(&self, text: &str) -> &Engines {
        self.0.before_line_end.as_ref().filter(|_| text.ends_with(LINE_ENDS)).unwrap_or(&self.0.usual)
    }

    fn groups(&self, engine: &fancy_regex::Regex, text: &str, from: usize) -> Result<Option<Groups>, Error> {
        let captures = engine.captures_from_pos(text, from).map_err(|_| self.gave_up())?;
        Ok(captures.map(|found| (0..=self.group_count()).map(|group| Some(found.get(group)?.range())).collect()))
    }

    fn gave_up(&self) -> Error {
        Error(format!("The regular expression `{}` backtracks too much on this text. Simplify it", self.0.pattern))
    }
}

#[cfg(test)]
mod tests;
