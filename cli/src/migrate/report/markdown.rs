//! Markdown and shell commands in which users' text stays text.

const MARKUP: [char; 11] = ['\\', '`', '*', '[', ']', '<', '>', '|', '&', '~', '$'];

#[derive(Default)]
pub struct Page(pub String);

impl Page {
    pub fn heading(&mut self, level: usize, title: &str) {
        self.paragraph(&format!("{} {title}", "#".repeat(level)));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.0.extend([if self.0.is_empty() { "" } else { "\n" }, text, "\n"]);
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.paragraph(&items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
    }

    pub fn table<const N: usize>(&mut self, heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        let rows = [heading.map(str::to_owned), ["---"; N].map(str::to_owned)].into_iter().chain(rows);
        self.paragraph(&rows.map(|cells| format!("| {} |", cells.join(" | "))).collect::<Vec<_>>().join("\n"));
    }

    /// Each is on one line, so none can end the block.
    pub fn commands(&mut self, lines: impl IntoIterator<Item = String>) {
        let lines: String = lines.into_iter().map(|line| one_line(&line) + "\n").collect();
        self.paragraph(&format!("```sh\n{lines}```"));
    }
}

pub fn text(raw: &str) -> String {
    let (letters, mut escaped) = (one_line(raw).chars().collect::<Vec<_>>(), String::new());
    for (at, letter) in letters.iter().enumerate() {
        let is_in_word = || {
            at > 0 && letters.get(at - 1..=at + 1).is_some_and(|it| it[0].is_alphanumeric() && it[2].is_alphanumeric())
        };
        escaped.extend((MARKUP.contains(letter) || (*letter == '_' && !is_in_word())).then_some('\\'));
        escaped.push(*letter);
    }
    escaped
}

pub fn code(raw: &str) -> String {
    if raw.is_empty() || raw.contains(['`', '|']) {
        format!("“{}”", text(raw))
    } else {
        format!("`{}`", one_line(raw))
    }
}

/// One of our messages, which puts values between backticks.
pub fn message(raw: &str) -> String {
    if !raw.matches('`').count().is_multiple_of(2) {
        return text(raw);
    }
    raw.split('`').enumerate().map(|(at, part)| if at % 2 == 0 { text(part) } else { code(part) }).collect()
}

/// To a file of the migration, whose name needs no escaping.
pub fn link(label: &str, path: &str) -> String {
    format!("[{}]({path})", text(label))
}

/// As one word of a command.
pub fn word(raw: &str) -> String {
    let is_plain =
        !raw.is_empty() && raw.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=:".contains(letter));
    if is_plain { raw.to_owned() } else { format!("'{}'", raw.replace('\'', r"'\''")) }
}

fn one_line(raw: &str) -> String {
    raw.replace(char::is_control, " ")
}

#[test]
fn markup_stays_text() {
    assert_eq!(text("_a_b_ <i>|\n[x](y)"), r"\_a_b\_ \<i\>\| \[x\](y)");
    assert_eq!(message("`*` is *, `` and `a|b`"), r"`*` is \*, “” and “a\|b”");
    assert_eq!(word("it's $(x)"), r"'it'\''s $(x)'");
}
