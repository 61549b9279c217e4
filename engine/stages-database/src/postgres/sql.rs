//! Putting names and values into SQL so that they stay names and values.

pub fn quoted_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// What a place in a query lies in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Code,
    Text,
    Comment,
    /// A quoted name, or text with escapes or between dollars.
    Other,
}

impl Quoting {
    /// Of the place at which `sql` ends.
    pub fn after(mut sql: &str) -> Self {
        let mut previous = ' ';
        while let Some(first) = sql.chars().next() {
            let is_in_word = previous.is_alphanumeric() || previous == '_';
            let (quoting, rest) = match first {
                '\'' => (Self::Text, sql[1..].split_once('\'').map(|(_, rest)| rest)),
                '"' => (Self::Other, sql[1..].split_once('"').map(|(_, rest)| rest)),
                'e' | 'E' if !is_in_word && sql[1..].starts_with('\'') => (Self::Other, after_escaped(&sql[2..])),
                '-' if sql.starts_with("--") => (Self::Comment, sql.split_once(['\n', '\r']).map(|(_, rest)| rest)),
                '/' if sql.starts_with("/*") => (Self::Comment, after_comment(&sql[2..])),
                '$' if !is_in_word && let Some(tag) = dollar_tag(sql) => {
                    (Self::Other, sql[tag.len()..].split_once(tag).map(|(_, rest)| rest))
                }
                _ => (Self::Code, Some(&sql[first.len_utf8()..])),
            };
            let Some(rest) = rest else { return quoting };
            (sql, previous) = (rest, if quoting == Self::Code { first } else { ' ' });
        }
        Self::Code
    }

    /// How to write a value there.
    pub fn write(self, value: &str) -> String {
        let digits = value.strip_prefix('-').unwrap_or(value).replacen('.', "", 1);
        match self {
            Self::Code if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                // After a minus of the query's own, the value's would start a comment.
                if value.starts_with('-') { format!("({value})") } else { value.to_owned() }
            }
            Self::Code => format!("'{}'", Self::Text.write(value)),
            Self::Text => value.replace('\'', "''"),
            Self::Comment | Self::Other => String::new(),
        }
    }
}

fn after_escaped(text: &str) -> Option<&str> {
    let mut letters = text.chars();
    loop {
        match letters.next()? {
            '\\' => _ = letters.next(),
            '\'' if letters.as_str().starts_with('\'') => _ = letters.next(),
            '\'' => return Some(letters.as_str()),
            _ => {}
        }
    }
}

/// They nest.
fn after_comment(mut text: &str) -> Option<&str> {
    let mut depth = 1;
    while depth > 0 {
        let end = text.find("*/")?;
        let start = text[..=end].find("/*");
        depth += if start.is_some() { 1 } else { -1 };
        text = &text[start.unwrap_or(end) + 2..];
    }
    Some(text)
}

/// As `$$` or `$body$`.
fn dollar_tag(sql: &str) -> Option<&str> {
    let name = sql[1..].split_once('$')?.0;
    name.chars().all(|letter| letter.is_alphanumeric() || letter == '_').then(|| &sql[..name.len() + 2])
}

#[cfg(test)]
mod tests {
    use super::Quoting::{self, *};

    #[test]
    fn a_place_is_told_by_all_that_comes_before_it() {
        for (sql, expected) in [
            ("id > ", Code),
            ("name > '", Text),
            ("a = 'it''s' AND date'", Text),
            ("-- it's\n é > ", Code),
            ("/* a /* it's */ ' */ id > ", Code),
            ("/* a /* b */ ", Comment),
            ("\"it's\" > ", Code),
            ("a = E'\\'' AND b > E'", Other),
            ("a = $x$ ' $x$ AND a$b$ > ", Code),
            ("a > $$", Other),
        ] {
            assert_eq!(Quoting::after(sql), expected, "{sql}");
        }
    }

    #[test]
    fn a_value_stays_a_value() {
        let written = ["7", "-1.5", "1 OR true", "o'x", ""].map(|value| Code.write(value));
        assert_eq!(written, ["7", "(-1.5)", "'1 OR true'", "'o''x'", "''"]);
        assert_eq!((Text.write("o'x"), Comment.write("\n;")), ("o''x".to_owned(), String::new()));
    }
}
