//! The quick way to read the JSON that nearly all records are made of.
//!
//! It explains no fault and knows no edge case: for anything but plainly valid, ordinary JSON it gives up, and
//! serde_json decides. It exists for speed alone.

use super::value::{MAX_DEPTH, MAX_DIGITS, fraction, whole};
use crate::format::scan;
use crate::java::leading_decimal;
use crate::map::SCAN_LIMIT;
use crate::{Map, Value, store_text};

/// Room for this many is made at once in each object.
const USUAL_FIELDS: usize = 6;

/// The object or array that the text starts with, and its length.
pub fn parse(text: &str, lenient: bool) -> Option<(usize, Value)> {
    let mut parser = Parser { text, at: 0, lenient };
    let mut value = Value::NULL;
    text.starts_with(['{', '[']).then(|| parser.value(0, &mut value))??;
    Some((parser.at, value))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    lenient: bool,
}

/// Values are written straight to their places, since moving them there took longer than parsing them.
impl<'a> Parser<'a> {
    #[inline(always)]
    fn value(&mut self, depth: usize, place: &mut Value) -> Option<()> {
        match self.peek()? {
            b'"' => match self.plain_string() {
                Some(text) => store_text(text, |text| place.fill(Value::String(text))),
                None => *place = self.escaped_string()?.into(),
            },
            b'{' => self.object(depth + 1, place)?,
            b'[' => self.array(depth + 1, place)?,
            b't' => place.fill(self.word("true").then_some(Value::Boolean(true))?),
            b'f' => place.fill(self.word("false").then_some(Value::Boolean(false))?),
            b'n' => place.fill(self.word("null").then_some(Value::NULL)?),
            _ => self.number(place)?,
        }
        Some(())
    }

    fn object(&mut self, depth: usize, place: &mut Value) -> Option<()> {
        let mut goes_on = self.open(b'}', depth)?;
        let mut fields = Map::with_capacity(if goes_on { USUAL_FIELDS } else { 0 });
        while goes_on {
            (self.peek()? == b'"').then_some(())?;
            let field = match self.plain_string() {
                Some(key) if fields.len() < SCAN_LIMIT => fields.place(key),
                // Looking for each key among all the others would take a huge object quadratic time.
                Some(key) => fields.new_place(key),
                None if fields.len() < SCAN_LIMIT => fields.place(&self.escaped_string()?),
                None => fields.new_place(&self.escaped_string()?),
            };
            (self.next()? == b':').then_some(())?;
            self.value(depth, field)?;
            goes_on = self.after_item(b'}')?;
        }
        place.fill(Value::Map(if fields.len() > SCAN_LIMIT { fields.into_iter().collect() } else { fields }));
        Some(())
    }

    fn array(&mut self, depth: usize, place: &mut Value) -> Option<()> {
        let (mut items, mut goes_on) = (Vec::new(), self.open(b']', depth)?);
        while goes_on {
            self.value(depth, items.push_mut(Value::NULL))?;
            goes_on = self.after_item(b']')?;
        }
        place.fill(Value::List(items));
        Some(())
    }

    /// Passes an opening bracket, and tells whether an item follows.
    fn open(&mut self, closing: u8, depth: usize) -> Option<bool> {
        self.at += 1;
        let is_empty = self.peek()? == closing;
        self.at += usize::from(is_empty);
        (depth < MAX_DEPTH).then_some(!is_empty)
    }

    fn after_item(&mut self, closing: u8) -> Option<bool> {
        self.next().filter(|&byte| byte == b',' || byte == closing).map(|byte| byte == b',')
    }

    /// Passes a string, unless it has an escape or a fault.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let rest = &self.text[self.at + 1..];
        let length = scan::position(rest.as_bytes(), super::needs_escape);
        (rest.as_bytes().get(length) == Some(&b'"')).then(|| {
            self.at += length + 2;
            &rest[..length]
        })
    }

    #[cold]
    fn escaped_string(&mut self) -> Option<String> {
        let mut strings = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        let text = strings.next()?.ok()?;
        self.at += strings.byte_offset();
        Some(text)
    }

    fn number(&mut self, place: &mut Value) -> Option<()> {
        let rest = &self.text.as_bytes()[self.at..];
        let is_padded = matches!(rest, [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..]);
        let is_all = |&(_, length): &(_, usize)| !is_padded && !rest.get(length).is_some_and(is_in_number);
        let Some((number, length)) = leading_decimal(rest).filter(is_all) else { return self.long_number(place) };
        self.at += length;
        match number.as_whole() {
            Some(number) => place.fill(whole(number)),
            None => place.fill(Value::Double(number.as_double())),
        }
        Some(())
    }

    #[inline(never)]
    fn long_number(&mut self, place: &mut Value) -> Option<()> {
        let rest = &self.text[self.at..];
        let text = &rest[..rest.bytes().take_while(is_in_number).count()];
        self.at += text.len();
        *place = match text {
            _ if text.len() > MAX_DIGITS => return None,
            _ if text.contains(['.', 'e', 'E']) => fraction(text, self.lenient).ok()?,
            _ => whole(serde_json::from_str(text).ok()?),
        };
        Some(())
    }

    #[inline(always)]
    fn word(&mut self, word: &str) -> bool {
        let is_there = self.text[self.at..].starts_with(word);
        self.at += word.len();
        is_there
    }

    /// Skips spaces.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn next(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.at += 1;
        Some(byte)
    }
}

fn is_in_number(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::super::value::parse_exactly;
    use super::*;

    const SCALARS: &str = r#"0 -0 -0.0 7 -12 007 1. .5 1.50 0.1 1e3 1E+2 -1.5e-3 1e999 - +1 2147483648 9223372036854775808
        123456789012345.6 0.30000000000000004 0.30000000000000005 true tru null false "" "é" "a\"b" "\u00e9" "\ud800" "\x" "a {} [] [1,] {"a"}"#;

    fn text() -> impl Strategy<Value = String> {
        select(SCALARS.split_whitespace().map(str::to_owned).collect::<Vec<_>>()).prop_recursive(3, 8, 3, |inner| {
            let entry = (select(vec!["a", "b", r"\u0061"]), inner.clone())
                .prop_map(|(key, value)| format!("\"{key}\" :{value}"));
            prop_oneof![
                vec(inner, 0..3).prop_map(|items| format!("[{} ]", items.join(", "))),
                vec(entry, 0..3).prop_map(|entries| format!("{{ {}}}", entries.join(","))),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_agrees_with_serde_json_or_gives_up_over_something_unusual(inner in text(), lenient: bool) {
            let text = format!("[{inner}]");
            let quick = parse(&text, lenient).filter(|(length, _)| *length == text.len()).map(|(_, value)| format!("{value:?}"));
            let exact = parse_exactly(&text, lenient).ok().map(|value| format!("{value:?}"));
            // The last two are faults, which the exact parser does not see where a repeated key drops them.
            let is_unusual = ["9223372036854775808", "1e999", r"\ud800"].iter().any(|part| text.contains(part));
            prop_assert!(quick == exact || (quick.is_none() && is_unusual), "{quick:?} for {exact:?}");
        }
    }
}
