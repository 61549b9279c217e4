//! Rewrites a pattern from Java's syntax into that of `fancy_regex`, keeping its meaning.

pub(super) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_END_SET: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const MAX_DEPTH: usize = 50;

pub(super) struct Translation {
    pub text: String,
    /// Groups lose their names in `text`, since `fancy_regex` will not mix names with numbers.
    pub names: Vec<Option<String>>,
}

impl Translation {
    /// `text_ends_line` tells whether the texts to match may end in a line break.
    pub(super) fn of(pattern: &str, text_ends_line: bool) -> Result<Translation, String> {
        let unquoted = unquote(pattern);
        let mut translator = Translator { rest: &unquoted, out: String::new(), names: Vec::new(), text_ends_line };
        translator.sequence(Flags::default(), 0)?;
        Ok(Translation { text: translator.out, names: translator.names })
    }
}

pub(super) fn group_named(names: &[Option<String>], name: &str) -> Option<usize> {
    names.iter().position(|candidate| candidate.as_deref() == Some(name)).map(|index| index + 1)
}

/// Takes as many digits as still name a group, so that with two groups `21` is group 2 and then `1`.
pub(super) fn group_numbered(text: &str, groups: usize) -> Option<(usize, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let candidates = (1..=digits).map_while(|length| Some((text[..length].parse().ok()?, &text[length..])));
    candidates.take_while(|(number, _)| *number <= groups).last()
}

/// Replaces each `\Q…\E` by escapes.
fn unquote(mut pattern: &str) -> String {
    let mut out = String::new();
    while let Some((before, escape)) = pattern.split_once('\\') {
        out.push_str(before);
        let (letter, after) = escape.split_at(escape.chars().next().map_or(0, char::len_utf8));
        pattern = after;
        if letter == "Q" {
            let quoted;
            (quoted, pattern) = after.split_once(r"\E").unwrap_or((after, ""));
            out.extend(quoted.chars().map(by_number));
        } else {
            out.extend(["\\", letter]);
        }
    }
    out + pattern
}

fn by_number(c: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(c))
}

#[derive(Clone, Copy, Default)]
struct Flags {
    dot_all: bool,
    multiline: bool,
    comments: bool,
    unix_lines: bool,
    unicode_classes: bool,
}

impl Flags {
    fn line_ends(self) -> &'static str {
        if self.unix_lines { r"\n" } else { LINE_END_SET }
    }
}

enum Escape {
    Character(char),
    /// Already translated, and as good inside brackets as outside.
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    names: Vec<Option<String>>,
    text_ends_line: bool,
}

impl<'a> Translator<'a> {
    /// Translates up to the `)` that closes the group, or at depth 0 to the end.
    fn sequence(&mut self, mut flags: Flags, depth: usize) -> Result<(), String> {
        while let Some(c) = self.next_significant(flags) {
            match c {
                ')' if depth > 0 => return Ok(()),
                ')' => return Err("It has a `)` too many. For the character itself, write `\\)`".to_owned()),
                '(' => self.group(&mut flags, deeper(depth)?)?,
                '[' => self.class(flags, depth)?,
                '{' => self.repetition()?,
                '\\' => self.escape_outside_class(flags)?,
                '.' if flags.dot_all => self.out.push_str("(?s:.)"),
                '.' => self.out.extend(["[^", flags.line_ends(), "]"]),
                '^' if flags.multiline => {
                    self.out.extend([r"(?:(?:\A|(?<=[", flags.line_ends(), r"]))(?!\z|(?<=\r)\n))"]);
                }
                '$' if flags.multiline => self.out.extend([r"(?:(?=[", flags.line_ends(), r"]|\z)(?!(?<=\r)\n))"]),
                '$' => self.end_of_text(flags),
                '^' | '|' | '*' | '+' | '?' => self.out.push(c),
                _ => self.literal(c),
            }
        }
        if depth > 0 { Err("Close its `(`. For the character itself, write `\\(`".to_owned()) } else { Ok(()) }
    }

    fn group(&mut self, flags: &mut Flags, depth: usize) -> Result<(), String> {
        let mut inner = *flags;
        if let Some(kind) = ["?:", "?=", "?!", "?>", "?<=", "?<!"].into_iter().find(|kind| self.accept(kind)) {
            self.out.extend(["(", kind]);
        } else if self.rest.starts_with("?<") || !self.accept("?") {
            let name = self.accept("?<").then(|| self.until('>')).transpose()?;
            self.names.push(name.map(str::to_owned));
            self.out.push('(');
        } else {
            let case = self.flags(&mut inner)?;
            if self.accept(")") {
                *flags = inner;
                self.out.extend(case.into_iter().flat_map(|case| ["(?", case, ")"]));
                return Ok(());
            }
            self.until(':')?;
            self.out.extend(["(?", case.unwrap_or(""), ":"]);
        }
        self.sequence(inner, depth)?;
        self.out.push(')');
        Ok(())
    }

    /// Reads the letters of `(?is-m`, and returns the change of case-sensitivity, which is left to the engine.
    fn flags(&mut self, flags: &mut Flags) -> Result<Option<&'static str>, String> {
        let (mut on, mut case) = (true, None);
        while !self.rest.starts_with([')', ':']) {
            match self.next() {
                Some('-') => on = false,
                Some('i') => case = Some(if on { "i" } else { "-i" }),
                Some('s') => flags.dot_all = on,
                Some('m') => flags.multiline = on,
                Some('x') => flags.comments = on,
                Some('d') => flags.unix_lines = on,
                Some('U') => flags.unicode_classes = on,
                Some('u') => {}
                _ => return Err("`(?` opens no known kind of group".to_owned()),
            }
        }
        Ok(case)
    }

    fn repetition(&mut self) -> Result<(), String> {
        let is_count = |text: &&str| {
            text.starts_with(|c: char| c.is_ascii_digit())
                && text.replacen(',', "", 1).bytes().all(|b| b.is_ascii_digit())
        };
        let counts = self.until('}').ok().filter(is_count);
        let counts = counts.ok_or("`{` starts a count such as `{2,4}`. For the character itself, write `\\{`")?;
        self.out.extend(["{", counts, "}"]);
        Ok(())
    }

    fn class(&mut self, flags: Flags, depth: usize) -> Result<(), String> {
        let opener = if self.accept("^") { "[^" } else { "[" };
        self.out.push_str(opener);
        let start = self.out.len();
        loop {
            match self.next_significant(flags).ok_or("Close its `[`. For the character itself, write `\\[`")? {
                ']' if self.out.len() > start => break,
                '[' => self.class(flags, deeper(depth)?)?,
                '&' if self.accept("&") => self.out.push_str("&&"),
                c => self.class_member(c, flags)?,
            }
        }
        self.out.push(']');
        Ok(())
    }

    fn class_member(&mut self, c: char, flags: Flags) -> Result<(), String> {
        let first = self.member(c, flags)?;
        self.push(&first);
        if let Escape::Character(low) = first
            && let Some(after) = self.rest.strip_prefix('-').filter(|after| !after.starts_with([']', '[']))
            && let Some(end) = after.chars().next()
        {
            self.rest = &after[end.len_utf8()..];
            match self.member(end, flags)? {
                Escape::Character(high) if low <= high => self.out.extend(["-", &by_number(high)]),
                _ => return Err(format!("The range from `{low}` has no end above it. For a hyphen, write `\\-`")),
            }
        } else if matches!(first, Escape::Character(':')) {
            // As a range of one, so that the engine does not take `[:alpha:]` for a POSIX class.
            self.out.push_str("-:");
        }
        Ok(())
    }

    fn member(&mut self, c: char, flags: Flags) -> Result<Escape, String> {
        if c == '\\' { self.escape(flags) } else { Ok(Escape::Character(c)) }
    }

    fn escape_outside_class(&mut self, flags: Flags) -> Result<(), String> {
        if let Some(anchor) = ["A", "z", "b", "B", "G"].into_iter().find(|anchor| self.accept(anchor)) {
            self.out.extend(["\\", anchor]);
        } else if self.accept("Z") {
            self.end_of_text(flags);
        } else if self.accept("R") {
            self.out.extend([r"(?:\r\n|[\x0b\x0c", LINE_END_SET, "])"]);
        } else if self.rest.starts_with("k<") || self.rest.starts_with(|c| matches!(c, '1'..='9')) {
            let group = self.back_reference().ok_or("It refers back to a group that it lacks")?;
            self.out.push_str(&format!(r"(?:\{group})"));
        } else {
            let escape = self.escape(flags)?;
            self.push(&escape);
        }
        Ok(())
    }

    fn back_reference(&mut self) -> Option<usize> {
        if self.accept("k<") {
            let name = self.until('>').ok()?;
            return group_named(&self.names, name);
        }
        let group;
        (group, self.rest) = group_numbered(self.rest, self.names.len())?;
        Some(group)
    }

    fn escape(&mut self, flags: Flags) -> Result<Escape, String> {
        let letter = self.next().ok_or("It ends in a backslash. Double it")?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let class = |members: &str| Ok(Escape::Class(format!("[{negation}{members}]")));
        let character = match letter {
            'd' | 'D' | 'w' | 'W' | 's' | 'S' if flags.unicode_classes => {
                return Ok(Escape::Class(format!("\\{letter}")));
            }
            'd' | 'D' => return class("0-9"),
            'w' | 'W' => return class("0-9A-Za-z_"),
            's' | 'S' => return class(r"\x20\t-\r"),
            'h' | 'H' => return class(r"\t\x{180e}\p{Zs}"),
            'v' | 'V' => return class(&format!(r"\x0b\x0c{LINE_END_SET}")),
            'p' | 'P' if self.accept("{") => return class(&property(self.until('}')?)),
            'p' | 'P' => return class(&property(&self.next().unwrap_or_default().to_string())),
            't' => Some('\t'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            'f' => Some('\x0c'),
            'a' => Some('\x07'),
            'e' => Some('\x1b'),
            'c' => self.next().and_then(|c| char::from_u32(u32::from(c) ^ 64)),
            '0' => self.octal(),
            'x' if self.accept("{") => u32::from_str_radix(self.until('}')?, 16).ok().and_then(char::from_u32),
            'x' => self.hex(2).and_then(|unit| char::from_u32(unit.into())),
            'u' => self.utf16(),
            _ => Some(letter).filter(|c| !c.is_ascii_alphanumeric()),
        };
        character.map(Escape::Character).ok_or_else(|| format!("Its `\\{letter}` is not a valid escape"))
    }

    fn octal(&mut self) -> Option<char> {
        let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
        let digits;
        let length = self.rest.bytes().take(most).take_while(|b| matches!(b, b'0'..=b'7')).count();
        (digits, self.rest) = self.rest.split_at(length);
        u8::from_str_radix(digits, 8).ok().map(char::from)
    }

    fn hex(&mut self, length: usize) -> Option<u16> {
        let digits;
        (digits, self.rest) = self.rest.split_at_checked(length)?;
        u16::from_str_radix(digits, 16).ok()
    }

    /// One `\uXXXX`, or two that make a pair.
    fn utf16(&mut self) -> Option<char> {
        let first = self.hex(4)?;
        char::from_u32(first.into()).or_else(|| {
            let second = self.accept(r"\u").then(|| self.hex(4))??;
            char::decode_utf16([first, second]).next()?.ok()
        })
    }

    fn end_of_text(&mut self, flags: Flags) {
        match (self.text_ends_line, flags.unix_lines) {
            (false, _) => self.out.push_str(r"\z"),
            (true, true) => self.out.push_str(r"(?=\n?\z)"),
            (true, false) => self.out.extend([r"(?=(?:\r\n|(?!(?<=\r)\n)[", LINE_END_SET, r"])?\z)"]),
        }
    }

    fn push(&mut self, escape: &Escape) {
        match escape {
            Escape::Character(c) => self.literal(*c),
            Escape::Class(class) => self.out.push_str(class),
        }
    }

    fn literal(&mut self, c: char) {
        if c.is_alphanumeric() { self.out.push(c) } else { self.out.push_str(&by_number(c)) }
    }

    fn next_significant(&mut self, flags: Flags) -> Option<char> {
        loop {
            match self.next()? {
                '#' if flags.comments => self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest),
                c if flags.comments && c.is_ascii_whitespace() => {}
                c => return Some(c),
            }
        }
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn accept(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, closer: char) -> Result<&'a str, String> {
        let taken;
        (taken, self.rest) = self.rest.split_once(closer).ok_or_else(|| format!("It lacks a `{closer}`"))?;
        Ok(taken)
    }
}

fn deeper(depth: usize) -> Result<usize, String> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(format!("It is nested more than {MAX_DEPTH} deep")) }
}

/// The members of `\p{name}`. The POSIX names are ASCII only.
fn property(name: &str) -> String {
    let members = match name {
        "Lower" => "a-z",
        "Upper" => "A-Z",
        "ASCII" | "InBasicLatin" | "InBASIC_LATIN" => r"\x00-\x7f",
        "Alpha" => "A-Za-z",
        "Digit" => "0-9",
        "Alnum" => "0-9A-Za-z",
        "Punct" => r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
        "Graph" => r"\x21-\x7e",
        "Print" => r"\x20-\x7e",
        "Blank" => r"\x20\t",
        "Cntrl" => r"\x00-\x1f\x7f",
        "XDigit" => "0-9A-Fa-f",
        "Space" => r"\x20\t-\r",
        "InCombiningDiacriticalMarks" => r"\x{300}-\x{36f}",
        "javaLetterOrDigit" => r"\p{L}\p{Nd}",
        _ => {
            let unicode = ["Is", "In", "java"].into_iter().find_map(|prefix| name.strip_prefix(prefix));
            return format!(r"\p{{{}}}", unicode.unwrap_or(name));
        }
    };
    members.to_owned()
}
