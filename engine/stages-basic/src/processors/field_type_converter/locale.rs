//! Numbers as a locale writes them.

use millrace_record::CompactString;

const NO_BREAK_SPACE: char = '\u{a0}';

const POINT_AND_COMMA: &[&str] = &["ar", "en", "ga", "he", "hi", "iw", "ja", "ko", "ms", "mt", "th", "zh"];
const COMMA_AND_POINT: &[&str] =
    &["ca", "da", "de", "el", "es", "hr", "id", "in", "is", "it", "mk", "nl", "pt", "ro", "sl", "sq", "sr", "tr", "vi"];
const COMMA_AND_SPACE: &[&str] =
    &["be", "bg", "cs", "et", "fi", "fr", "hu", "lt", "lv", "nb", "nn", "no", "pl", "ru", "sk", "sv", "uk"];
/// Where Spanish is written with a decimal point.
const SPANISH_WITH_POINT: &[&str] = &["do", "gt", "hn", "mx", "ni", "pa", "pr", "sv", "us"];

#[derive(Clone, Copy)]
pub struct Locale {
    decimal: char,
    grouping: char,
    is_chosen: bool,
}

impl Locale {
    /// Takes `de`, `de-CH` or `de_CH`. Blank is English, where that leaves no doubt.
    pub fn named(name: &str) -> Result<Self, String> {
        let lower = name.trim().to_lowercase();
        let mut parts = lower.split(['-', '_', ',']);
        let (decimal, grouping) = match (parts.next().unwrap_or_default(), parts.next().unwrap_or_default()) {
            ("", _) => ('.', ','),
            ("de" | "fr" | "it", "ch") => ('.', '\''),
            ("es", country) if SPANISH_WITH_POINT.contains(&country) => ('.', ','),
            (language, _) if POINT_AND_COMMA.contains(&language) => ('.', ','),
            (language, _) if COMMA_AND_POINT.contains(&language) => (',', '.'),
            (language, _) if COMMA_AND_SPACE.contains(&language) => (',', NO_BREAK_SPACE),
            _ => return Err(format!("`{name}` is not a known locale. Use en-US for 1,250.50, or de-DE for 1.250,50.")),
        };
        Ok(Self { decimal, grouping, is_chosen: !lower.is_empty() })
    }

    /// Why strict reading refuses the text, and what to do.
    pub fn complaint(self, text: &str) -> &'static str {
        let suits = |decimal, grouping| Self { decimal, grouping, is_chosen: true }.normalize(text, false).is_some();
        match (suits('.', ','), suits(',', '.')) {
            (true, true) if !self.is_chosen => {
                "Its comma could mark thousands or decimals. Set Locale to en-US for thousands, or de-DE for decimals"
            }
            (false, true) if text.contains(',') => "It has a decimal comma. Set Locale to one that does, such as de-DE",
            (true, false) if text.contains('.') => "It has a decimal point. Set Locale to one that does, such as en-US",
            _ if suits(',', NO_BREAK_SPACE) => {
                "It has spaces between thousands. Set Locale to one that does, such as fr-FR"
            }
            _ => "It is not a number in this locale",
        }
    }

    /// Whether a point before this many digits is beyond doubt a decimal point. Three may be a group of thousands.
    pub fn has_point_before(self, digits: usize) -> bool {
        self.decimal == '.' && digits != 3
    }

    /// The number in the form `-1250.5E3`, which Rust's parsers take.
    ///
    /// Lenient reading is Java's: it takes the longest prefix, ignores grouping marks wherever they stand, and knows
    /// neither `+` nor a small `e`.
    pub fn normalize(self, text: &str, lenient: bool) -> Option<CompactString> {
        let mut number = CompactString::default();
        let mut rest = take_sign(text, lenient, &mut number);
        let sign_length = number.len();

        let mut digits = take_digits(&mut rest, &mut number);
        let mut is_grouped = false;
        let starts_with_zero = number[sign_length..].starts_with('0');
        while let Some(after) = rest.strip_prefix(|mark| self.groups_with(mark, lenient)) {
            // India's groups of two come before the last one.
            let fits = if is_grouped { 2..=3 } else { 1..=3 };
            if !lenient && (starts_with_zero || !fits.contains(&digits)) {
                return None;
            }
            (rest, is_grouped) = (after, true);
            digits = take_digits(&mut rest, &mut number);
        }
        let is_ambiguous = || !self.is_chosen && rest.is_empty() && text.matches(self.grouping).count() == 1;
        if !lenient && is_grouped && (digits != 3 || is_ambiguous()) {
            return None;
        }

        if let Some(after) = rest.strip_prefix(self.decimal) {
            rest = after;
            if rest.starts_with(|letter: char| letter.is_ascii_digit()) {
                number.push('.');
                take_digits(&mut rest, &mut number);
            }
        }
        if number.len() == sign_length {
            return None;
        }

        if let Some(after) = rest.strip_prefix(|mark| mark == 'E' || (mark == 'e' && !lenient)) {
            let mut exponent = CompactString::const_new("E");
            let mut after = take_sign(after, lenient, &mut exponent);
            if take_digits(&mut after, &mut exponent) > 0 {
                number.push_str(&exponent);
                rest = after;
            }
        }
        (lenient || rest.is_empty()).then_some(number)
    }

    fn groups_with(self, mark: char, lenient: bool) -> bool {
        mark == self.grouping || (!lenient && self.grouping == NO_BREAK_SPACE && matches!(mark, ' ' | '\u{202f}'))
    }
}

fn take_sign<'a>(text: &'a str, lenient: bool, number: &mut CompactString) -> &'a str {
    if let Some(rest) = text.strip_prefix('-') {
        number.push('-');
        return rest;
    }
    text.strip_prefix('+').filter(|_| !lenient).unwrap_or(text)
}

/// Returns how many there were.
fn take_digits(rest: &mut &str, number: &mut CompactString) -> usize {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    number.push_str(digits);
    *rest = after;
    digits.len()
}
