//! Java's `.properties` files.

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// The value that a file's text last gives to `name`.
pub fn property(text: &str, name: &str) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches(BLANKS));
    let mut found = None;
    while let Some(first) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let (mut entry, mut last) = (String::new(), first);
        while (last.len() - last.trim_end_matches('\\').len()) % 2 == 1 {
            entry.push_str(&last[..last.len() - 1]);
            last = lines.next().unwrap_or_default();
        }
        entry.push_str(last);
        let (key, value) = split(&entry);
        if unescape(key) == name {
            found = Some(unescape(value));
        }
    }
    found
}

fn split(entry: &str) -> (&str, &str) {
    let mut is_escaped = false;
    let end = entry.find(|c| {
        let ends_key = !is_escaped && (matches!(c, '=' | ':') || BLANKS.contains(&c));
        is_escaped = !is_escaped && c == '\\';
        ends_key
    });
    let (key, rest) = entry.split_at(end.unwrap_or(entry.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (key, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS))
}

fn unescape(text: &str) -> String {
    let (mut units, mut chars) = (Vec::new(), text.chars());
    while let Some(mut c) = chars.next() {
        if c == '\\' {
            let digits = chars.as_str().strip_prefix('u').and_then(|rest| rest.get(..4));
            if let Some(unit) = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
                units.push(unit);
                chars.nth(4);
                continue;
            }
            c = match chars.next() {
                Some('t') => '\t',
                Some('n') => '\n',
                Some('r') => '\r',
                Some('f') => '\x0c',
                other => other.unwrap_or(c),
            };
        }
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    use super::property;

    #[test]
    fn each_way_to_write_an_entry_is_read() {
        let text = "\u{feff}a=1\r\n# b=hidden \\\n c : x = y \nd  two words\re\\ f=\\u00e5\\ud83d\\ude00\\t\\\\\n\
            g=one, \\\r\n   #two\nh\na=2";
        let found = ["a", "b", "c", "d", "e f", "g", "h"].map(|name| property(text, name));
        let expected =
            [Some("2"), None, Some("x = y "), Some("two words"), Some("å😀\t\\"), Some("one, #two"), Some("")];
        assert_eq!(found.each_ref().map(Option::as_deref), expected);
    }
}
