//! What a statement in the log means to a reader of rows.

use crate::table::TableName;

#[derive(Debug, PartialEq, Eq)]
pub enum Statement {
    Begin,
    End,
    Truncate(TableName),
    /// Its session logged the statement, and not the rows that it changed.
    Write,
    Other,
}

impl Statement {
    /// `database` is the session's.
    pub fn of(text: &str, database: &str) -> Self {
        let mut words = Words(text);
        let (first, second) = (words.next().unwrap_or_default().to_uppercase(), words.next());
        let is_second = |word| second.as_ref().is_some_and(|second| second.eq_ignore_ascii_case(word));
        match first.as_str() {
            "BEGIN" => Self::Begin,
            "XA" if is_second("START") => Self::Begin,
            // So MySQL logs a CREATE TABLE … SELECT, whose rows follow.
            "CREATE" if text.ends_with("START TRANSACTION") => Self::Begin,
            "COMMIT" | "ROLLBACK" if second.is_none() => Self::End,
            "INSERT" | "UPDATE" | "DELETE" | "REPLACE" => Self::Write,
            "TRUNCATE" => {
                let name = if is_second("TABLE") { words.next() } else { second }.unwrap_or_default();
                Self::Truncate(match words.next().filter(|word| word == ".").and_then(|_| words.next()) {
                    Some(table) => TableName { schema: name, table },
                    None => TableName { schema: database.to_owned(), table: name },
                })
            }
            _ => Self::Other,
        }
    }
}

/// Keywords, names without their quotes, and single marks.
struct Words<'a>(&'a str);

impl Iterator for Words<'_> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let text = without_leading_comments(self.0);
        let first = text.chars().next()?;
        let is_plain =
            |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$') || !letter.is_ascii();
        if !matches!(first, '`' | '"') {
            let word;
            (word, self.0) = text.split_at(text.find(|letter| !is_plain(letter)).unwrap_or(text.len()).max(1));
            return Some(word.to_owned());
        }
        let mut parts = Vec::new();
        self.0 = text;
        // A doubled quote looks like two quoted parts.
        while let Some((part, rest)) = self.0.strip_prefix(first).and_then(|text| text.split_once(first)) {
            parts.push(part);
            self.0 = rest;
        }
        Some(parts.join(&first.to_string()))
    }
}

fn without_leading_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.as_bytes() {
            [b'/', b'*', ..] => "*/",
            [b'#', ..] | [b'-', b'-', ..] => "\n",
            _ => return text,
        };
        text = text.split_once(end).map_or("", |(_, rest)| rest);
    }
}
