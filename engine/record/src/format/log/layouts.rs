//! Turns the layouts that Apache and Log4j write by into grok patterns that read what they wrote.

use std::collections::HashMap;
use std::fmt::Write;

/// As little as lets the rest match.
const ANY: &str = "%{DATA}";

/// A grok pattern in the making.
#[derive(Default)]
struct Builder {
    pattern: String,
    uses: HashMap<String, usize>,
    /// Where the pattern ends, if that is with a field of [`ANY`] text.
    open_end: Option<usize>,
}

impl Builder {
    fn literal(&mut self, letter: char) {
        let _ = write!(self.pattern, r"\x{{{:x}}}", u32::from(letter));
    }

    /// A second field of one name gets `_2`, and so on.
    fn field(&mut self, name: &str, [before, shape, after]: [&str; 3]) {
        let name = name.replace(['>', ':', '\\', '%'], "_");
        let uses = self.uses.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        let suffix = if *uses > 1 { format!("_{uses}") } else { String::new() };
        self.pattern.extend([before, "(?<", &name, &suffix, ">", shape, ")", after]);
        self.open_end = (shape == ANY).then_some(self.pattern.len());
    }

    fn finish(self, lenient: bool) -> String {
        let may_go_on = lenient && self.open_end != Some(self.pattern.len());
        format!("^{}{}", self.pattern, if may_go_on { "" } else { r"\s*$" })
    }
}

/// Takes a leading `{…}`.
fn argument<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let (argument, after) = rest.strip_prefix('{')?.split_once('}')?;
    *rest = after;
    Some(argument)
}

fn next(rest: &mut &str) -> Option<char> {
    let letter = rest.chars().next()?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}

pub(super) fn apache(format: &str, lenient: bool) -> Result<String, String> {
    let (mut builder, mut rest) = (Builder::default(), format.trim());
    while let Some(letter) = next(&mut rest) {
        match letter {
            '\\' => builder.literal(next(&mut rest).map_or('\\', |letter| if letter == 't' { '\t' } else { letter })),
            '%' => {
                // Conditions on the status, and which request is meant, do not change what is written.
                let is_modifier = |letter: char| letter.is_ascii_digit() || "!,<>".contains(letter);
                rest = rest.trim_start_matches(is_modifier);
                let argument = argument(&mut rest).unwrap_or_default();
                match next(&mut rest).ok_or("The format ends in `%`. For the character itself, write `%%`.")? {
                    '%' => builder.literal('%'),
                    directive => {
                        let unknown = || format!("`%{directive}` is not one of Apache's log directives.");
                        let (name, shape) = apache_directive(directive, argument, lenient).ok_or_else(unknown)?;
                        builder.field(name, shape);
                    }
                }
            }
            _ => builder.literal(letter),
        }
    }
    Ok(builder.finish(lenient))
}

fn apache_directive(directive: char, argument: &str, lenient: bool) -> Option<(&'static str, [&'static str; 3])> {
    let number = ["(?:", "%{NUMBER}", "|-)"];
    let (any, word) = (["", ANY, ""], ["", "%{NOTSPACE}", ""]);
    // Data Collector knows these headers by one spelling only.
    let is_header = |name: &str| argument == name || (!lenient && argument.eq_ignore_ascii_case(name));
    Some(match directive {
        'a' => ("remoteIpAddress", ["", "%{IP}", ""]),
        'A' => ("localIpAddress", ["", "%{IP}", ""]),
        'b' | 'B' | 'O' => ("bytesSent", number),
        'C' => ("cookieContent", any),
        'D' => ("timeToServeMicroSecs", number),
        'e' => ("envContent", any),
        'f' => ("filename", any),
        'h' => ("remoteHost", ["", "%{IPORHOST}", ""]),
        'H' => ("httpversion", ["HTTP/", "%{NUMBER}", ""]),
        'i' if is_header("Referer") => ("referer", any),
        'i' if is_header("User-agent") => ("userAgent", any),
        'i' => ("headerContent", any),
        'I' => ("bytesReceived", number),
        'k' => ("keepAlive", number),
        'l' => ("logName", word),
        'L' => ("logId", word),
        'm' => ("requestMethod", ["", "%{WORD}", ""]),
        'n' => ("note", any),
        'o' => ("contents", any),
        'p' => ("canonicalPort", number),
        'P' => ("childPid", ["", "%{BASE16NUM}", ""]),
        'q' => ("queryString", ["", r"(?:\?\S*)?", ""]),
        'r' => ("request", any),
        'R' => ("responseHandler", any),
        's' => ("status", number),
        'S' => ("bytesTransferred", number),
        't' if argument.is_empty() => ("requestTime", [r"\[?", "%{HTTPDATE}", r"\]?"]),
        't' => ("requestTime", ["", strftime_shape(argument), ""]),
        'T' => ("timeToServeRequest", number),
        'u' => ("remoteUser", word),
        'U' => ("urlPath", ["", r"[^\s?]+", ""]),
        'v' | 'V' => ("canonicalServerName", ["", "%{HOSTNAME}", ""]),
        'X' => ("connectionStatus", ["", "[X+-]", ""]),
        _ => return None,
    })
}

/// At least as many words as the format has, so that a space in the time does not end it.
fn strftime_shape(format: &str) -> &'static str {
    const WORDS: [&str; 6] =
        [r"\S+", r"\S+ +\S+", r"\S+(?: +\S+){2}", r"\S+(?: +\S+){3}", r"\S+(?: +\S+){4}", r"\S+(?: +\S+){5,}?"];
    let spaces = format.split_whitespace().count().saturating_sub(1);
    WORDS[(spaces + 4 * format.matches("%c").count() + format.matches("%r").count()).min(5)]
}

/// Each conversion's spellings, its field and its shape.
const CONVERSIONS: [(&[&str], &str, &str); 13] = [
    (&["logger", "c"], "category", r"\S+"),
    (&["class", "C"], "class", "%{JAVACLASS}"),
    (&["date", "d"], "timestamp", ""),
    (&["file", "F"], "filename", r"[\w .?-]+"),
    (&["location", "l"], "location", r"\S+\([^)]*\)"),
    (&["line", "L"], "line", r"\d+|\?"),
    (&["message", "msg", "m"], "message", "%{GREEDYDATA}"),
    (&["method", "M"], "method", r"%{JAVAMETHOD}|\?"),
    (&["level", "p"], "severity", "%{LOGLEVEL}"),
    (&["relative", "r"], "relativetime", "%{INT}"),
    (&["thread", "t"], "thread", ANY),
    (&["NDC", "x"], "ndc", ANY),
    (&["MDC", "X"], "mdc", ANY),
];

pub(super) fn log4j(layout: &str, lenient: bool) -> Result<String, String> {
    let (mut builder, mut rest) = (Builder::default(), layout.trim().trim_end_matches("%n").trim_end());
    while let Some(letter) = next(&mut rest) {
        if letter != '%' || rest.starts_with('%') {
            builder.literal(letter);
            rest = &rest[usize::from(letter == '%')..];
            continue;
        }
        let conversion = rest.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-.".contains(letter));
        let (before, after) = match rest.chars().next() {
            Some('-') => ("", " *"),
            Some('0'..='9') => (" *", ""),
            _ => ("", ""),
        };
        let spellings =
            CONVERSIONS.iter().flat_map(|(words, name, shape)| words.iter().map(|word| (*word, *name, *shape)));
        let found = spellings.filter(|(word, ..)| conversion.starts_with(word)).max_by_key(|(word, ..)| word.len());
        let (word, name, shape) = found.ok_or_else(|| match conversion.chars().next() {
            Some('n') => "`%n` can only end the layout, since each entry starts with one line.".to_owned(),
            other => format!("`%{}` is not a Log4j conversion that can be read.", String::from_iter(other)),
        })?;
        rest = &conversion[word.len()..];
        match (name, argument(&mut rest)) {
            ("timestamp", format) => builder.field(name, [before, &date_shape(format.unwrap_or_default()), after]),
            ("mdc", Some(key)) => builder.field(key, [before, shape, after]),
            ("mdc", None) => builder.field(name, [r"\{", shape, r"\}"]),
            _ => builder.field(name, [before, shape, after]),
        }
        // A date's time zone.
        argument(&mut rest);
    }
    Ok(builder.finish(lenient))
}

/// What a Java date pattern prints.
fn date_shape(format: &str) -> String {
    match format {
        "" | "ISO8601" | "DEFAULT" => return "%{TIMESTAMP_ISO8601}".to_owned(),
        "ABSOLUTE" => return "%{TIME}".to_owned(),
        "DATE" => return "%{MONTHDAY} %{MONTH} %{YEAR} %{TIME}".to_owned(),
        "UNIX" | "UNIX_MILLIS" | "COMPACT" => return r"\d+".to_owned(),
        _ => {}
    }
    let (mut shape, mut rest, mut is_quoted) = (Builder::default(), format, false);
    while let Some(letter) = next(&mut rest) {
        if letter == '\'' {
            is_quoted = !is_quoted;
        } else if is_quoted || !letter.is_ascii_alphabetic() {
            shape.literal(letter);
        } else {
            let after = rest.trim_start_matches(letter);
            shape.pattern.push_str(match letter {
                'M' | 'L' if rest.len() - after.len() >= 2 => r"[^\s\d]+",
                'E' | 'a' | 'G' => r"[^\s\d]+",
                'z' | 'Z' | 'X' | 'x' => r"[\w:+-]+",
                _ => r"\d+",
            });
            rest = after;
        }
    }
    shape.pattern
}
