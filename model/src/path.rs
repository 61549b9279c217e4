//! The syntax of field paths, such as `/items[0]/'unit price'`, and of patterns, such as `/items[*]/tmp_*`.

use std::fmt;

use crate::expression::end_of_part;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Segment {
    /// With quotes and escapes resolved. In a pattern, `*` and `?` in it are wildcards.
    Key(String),
    Index(usize),
    /// `[*]`
    AnyIndex,
    /// `[?]`, which is any index of one digit.
    AnyDigit,
    /// The `${…}` of a `[${…}]`: a condition on the field reached so far.
    Filter(String),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{path}` is not a field path. {reason}")]
pub struct PathError {
    pub path: String,
    pub reason: String,
}

impl PathError {
    pub fn new(path: &str, reason: impl Into<String>) -> Self {
        PathError { path: path.to_owned(), reason: reason.into() }
    }
}

/// Accepts paths and patterns.
pub fn check(path: &str) -> Result<(), PathError> {
    parse(path).map(drop)
}

/// The root, written `/` or not at all, has no segments.
pub fn parse(path: &str) -> Result<Vec<Segment>, PathError> {
    let mut segments = Vec::new();
    let mut rest = if path == "/" { "" } else { path };
    while !rest.is_empty() {
        let parsed = match (rest.strip_prefix('/'), rest.strip_prefix('[')) {
            (Some(name), _) => key(name),
            (_, Some(inside)) => bracket(inside),
            _ if segments.is_empty() => Err(format!("Start it with a slash: `/{path}`")),
            _ => Err(format!("Expected `/` or `[` before `{rest}`. A name that holds a bracket needs quotes")),
        };
        let (segment, after) = parsed.map_err(|reason| PathError::new(path, reason))?;
        segments.push(segment);
        rest = after;
    }
    Ok(segments)
}

/// A segment and the text after it, or the reason why there is none.
type Parsed<'a> = Result<(Segment, &'a str), String>;

fn key(mut rest: &str) -> Parsed<'_> {
    if rest.is_empty() {
        return Err("Remove the slash at its end".to_owned());
    }
    let mut name = String::new();
    let mut open_quote = None;
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        match c {
            '\\' => {
                // Data Collector takes one backslash or two as the escape of a quote.
                length = rest.bytes().take_while(|byte| *byte == b'\\').count();
                let quote = rest[length..].chars().next().filter(|next| matches!(next, '\'' | '"'));
                let kept = length.div_ceil(2) - usize::from(quote.is_some());
                name.extend(std::iter::repeat_n('\\', kept).chain(quote));
                length += usize::from(quote.is_some());
            }
            '\'' | '"' if open_quote.is_none() => open_quote = Some(c),
            _ if open_quote == Some(c) => open_quote = None,
            '/' | '[' | ']' if open_quote.is_none() => {
                // Doubled, a separator stands for itself.
                if !rest[1..].starts_with(c) {
                    break;
                }
                name.push(c);
                length = 2;
            }
            _ => name.push(c),
        }
        rest = &rest[length..];
    }
    match open_quote {
        Some(quote) => Err(format!("Close the {quote} quote, or put a backslash before it")),
        None => Ok((Segment::Key(name), rest)),
    }
}

fn bracket(inside: &str) -> Parsed<'_> {
    let unclosed = || "Close the `[` with a `]`".to_owned();
    let trimmed = inside.trim_start();
    if trimmed.starts_with("${") {
        let (filter, after) = trimmed.split_at(end_of_part(trimmed, 0).map_err(|error| error.message)?);
        return Ok((Segment::Filter(filter.to_owned()), after.trim_start().strip_prefix(']').ok_or_else(unclosed)?));
    }
    let (index, after) = inside.split_once(']').ok_or_else(unclosed)?;
    let segment = match (index, index.parse()) {
        ("*", _) => Segment::AnyIndex,
        ("?", _) => Segment::AnyDigit,
        (_, Ok(number)) if !index.starts_with('+') => Segment::Index(number),
        _ => return Err("Brackets hold an index such as `[0]`, `[*]` or a condition such as `[${…}]`".to_owned()),
    };
    Ok((segment, after))
}

/// Whether a name is listed without quotes.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Shows a name as it is listed in a path: in single quotes, unless it is plain.
pub struct ListedName<'a>(pub &'a str);

impl fmt::Display for ListedName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_plain_name(self.0) {
            return f.write_str(self.0);
        }
        // Backslashes at the end go after the closing quote, which they would otherwise escape.
        let (body, tail) = self.0.split_at(self.0.trim_end_matches('\\').len());
        write!(f, "'{}'{tail}{tail}", body.replace('\\', r"\\").replace('"', "\\\"").replace('\'', r"\\'"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Segment {
        Segment::Key(name.to_owned())
    }

    #[test]
    fn reads_keys_indexes_quotes_and_filters() {
        let filter = "${f:value()[0] == ']}'}";
        for (path, expected) in [
            ("", vec![]),
            ("/", vec![]),
            ("[2][*]/a b", vec![Segment::Index(2), Segment::AnyIndex, named("a b")]),
            (r#"/'a/b'/"it's"/c//d"#, vec![named("a/b"), named("it's"), named("c/d")]),
            (r"/'it\'s'/'it\\'s'/a\\b", vec![named("it's"), named("it's"), named(r"a\b")]),
            (&format!("/*[ {filter} ]/x"), vec![named("*"), Segment::Filter(filter.to_owned()), named("x")]),
        ] {
            assert_eq!(parse(path), Ok(expected), "{path}");
        }
    }

    #[test]
    fn refusals_name_the_remedy() {
        for (path, remedy) in [
            ("name", "`/name`"),
            ("/a/", "Remove the slash"),
            ("/it's", "Close the ' quote"),
            ("/a[1", "Close the `[`"),
            ("/a[-1]", "an index"),
            ("/a[0]b", "before `b`"),
            ("/a]", "needs quotes"),
            ("/*[${a = 1}]", "`==`"),
        ] {
            let message = check(path).unwrap_err().to_string();
            assert!(message.contains(remedy), "{message}");
        }
    }
}
