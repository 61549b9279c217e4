//! Which tables a statement names. It knows no dialect, and passes over what is not plain.

use millrace_model::{ANY, Flow};

/// They end a list of tables, and none is a table's name.
const CLAUSES: [&str; 16] = [
    "where",
    "group",
    "order",
    "having",
    "limit",
    "union",
    "intersect",
    "except",
    "select",
    "set",
    "values",
    "window",
    "qualify",
    "returning",
    "for",
    "when",
];
/// They may stand between a keyword and its table.
const FILLERS: [&str; 3] = ["table", "only", "lateral"];

#[derive(PartialEq)]
enum Token<'a> {
    /// With its quotes, if it has any.
    Name(&'a str),
    Sign(char),
}

/// What is known of the innermost brackets.
#[derive(Default)]
struct Level {
    /// Where it is not, FROM is a function's, as in `EXTRACT(YEAR FROM placed)`.
    is_statement: bool,
    lists_tables: bool,
}

/// Each once, with the parts of its name.
pub fn tables_in(statement: &str) -> Vec<(Flow, Vec<String>)> {
    let tokens = tokens(statement);
    let word = |at: usize| match tokens.get(at) {
        Some(Token::Name(name)) => name.to_lowercase(),
        Some(Token::Sign(sign)) => sign.to_string(),
        None => String::new(),
    };
    let defined = (0..tokens.len()).filter(|&at| word(at + 1) == "as" && word(at + 2) == "(");
    let common: Vec<_> = defined.map(word).collect();
    let (mut found, mut level, mut outer) = (Vec::new(), Level::default(), Vec::new());
    for at in 0..tokens.len() {
        let (before, this) = (word(at.wrapping_sub(1)), word(at));
        level.is_statement |= ["select", "delete", "update", "merge", "copy"].contains(&this.as_str());
        level.lists_tables &= !CLAUSES.contains(&this.as_str()) && this != ";";
        let flow = match (before.as_str(), this.as_str()) {
            (_, "(") => {
                outer.push(std::mem::take(&mut level));
                continue;
            }
            (_, ")") => {
                level = outer.pop().unwrap_or_default();
                continue;
            }
            ("delete", "from") | ("" | ";" | "(" | ")", "update" | "truncate") | (_, "into") => Flow::Writes,
            (_, "from") if level.is_statement && before != "distinct" => {
                level.lists_tables = true;
                Flow::Reads
            }
            (_, "join" | "using") => Flow::Reads,
            (_, ",") if level.lists_tables => Flow::Reads,
            _ => continue,
        };
        let start = (at + 1..).find(|&at| !FILLERS.contains(&word(at).as_str())).unwrap_or(at);
        let names = dotted(tokens.get(start..).unwrap_or_default());
        let is_call = flow == Flow::Reads && word(start + (2 * names.len()).saturating_sub(1)) == "(";
        let is_local = names.len() == 1 && (common.contains(&word(start)) || CLAUSES.contains(&word(start).as_str()));
        let is_known = names.last().is_some_and(|name| name != ANY && !name.starts_with('$'));
        let table = (flow, names);
        if is_known && !is_call && !is_local && !found.contains(&table) {
            found.push(table);
        }
    }
    found
}

/// The parts of the name that the tokens start with.
fn dotted(mut tokens: &[Token]) -> Vec<String> {
    let mut names = Vec::new();
    while let [Token::Name(name), rest @ ..] = tokens {
        names.push((*name).to_owned());
        tokens = rest.strip_prefix(&[Token::Sign('.')]).unwrap_or_default();
    }
    names
}

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_$*".contains(letter);
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let through = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
        let length = match first {
            '-' if text.starts_with("--") => through(2, "\n"),
            '/' if text.starts_with("/*") => through(2, "*/"),
            '\'' | '"' | '`' => through(1, &text[..1]),
            _ if is_in_name(first) => text.find(|letter| !is_in_name(letter)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let (token, rest) = text.split_at(length);
        if is_in_name(first) || matches!(first, '"' | '`') {
            tokens.push(Token::Name(token));
        } else if !first.is_whitespace() && !token.starts_with("--") && !token.starts_with("/*") {
            tokens.push(Token::Sign(first));
        }
        text = rest;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_that_are_named_plainly_are_found() {
        for (statement, expected) in [
            ("SELECT * FROM orders WHERE id > * ORDER BY id, total", "Reads orders"),
            ("select a, b from s.a x, \"B b\" join d.s.c using (id)", "Reads s.a; Reads \"B b\"; Reads d.s.c"),
            (
                "WITH recent AS (SELECT 1 FROM a) SELECT 1 FROM recent, (SELECT 2 FROM b) q, c",
                "Reads a; Reads b; Reads c",
            ),
            ("SELECT EXTRACT(YEAR FROM placed), 'from x' /* from y */ FROM a -- join z", "Reads a"),
            ("SELECT 1 FROM generate_series(1, 3), a WHERE x IS DISTINCT FROM y FOR UPDATE OF a", "Reads a"),
            ("INSERT INTO a (x) SELECT x FROM b ON CONFLICT (x) DO UPDATE SET x = 1", "Writes a; Reads b"),
            ("DELETE FROM a; UPDATE b SET x = 1, y = 2; TRUNCATE TABLE c_*", "Writes a; Writes b; Writes c_*"),
            ("MERGE INTO a USING b ON a.x = b.x WHEN MATCHED THEN UPDATE SET y = 1", "Writes a; Reads b"),
            ("SELECT * FROM * JOIN $table JOIN 'é", ""),
            (") FROM", ""),
        ] {
            let found = tables_in(statement).into_iter().map(|(flow, names)| format!("{flow:?} {}", names.join(".")));
            assert_eq!(found.collect::<Vec<_>>().join("; "), expected, "{statement}");
        }
    }
}
