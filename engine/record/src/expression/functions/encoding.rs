//! Functions that escape and encode: for URLs, XML, Java strings and base64.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

use crate::Value;
use crate::expression::{Evaluated, Frame, coerce};
use crate::java::{self, Charset, encode_base64};

const XML_ENTITIES: [(char, &str); 5] = [('&', "amp"), ('<', "lt"), ('>', "gt"), ('"', "quot"), ('\'', "apos")];
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'*').remove(b'_');

functions! { frame;
    Nothing {
        /// Encodes text for a URL's query, with `+` for a space.
        "str:urlEncode"(text: text, charset: charset) =>
            percent_encoding::percent_encode(&charset.encode(&text), URL_ESCAPED).to_string().replace("%20", "+");
        /// Decodes text from a URL's query.
        "str:urlDecode"(text: text, charset: charset) => url_decode(&text, charset)?;
        /// Escapes text for XML 1.0, leaving out the control characters that it cannot hold.
        "str:escapeXML10"(text: text) => escape_xml(&text, false);
        /// Escapes text for XML 1.1.
        "str:escapeXML11"(text: text) => escape_xml(&text, true);
        /// Resolves XML's five entities and its character numbers.
        "str:unescapeXML"(text: text) => unescape(&text, '&', |rest| Ok(xml_entity(rest)))?;
        /// Resolves Java's escapes, such as `\n` and `\u00e5`.
        "str:unescapeJava"(text: text) => unescape(&text, '\\', java_escape)?;
        /// Encodes text in base64. The URL-safe form has no padding.
        "base64:encodeString"(text: text, url_safe: boolean, charset: charset) =>
            encode_base64(&charset.encode(&text), url_safe);
        /// Encodes bytes in base64. The URL-safe form has no padding.
        "base64:encodeBytes"(bytes: bytes, url_safe: boolean) =>
            if let Value::ByteArray(bytes) = &*bytes { Some(encode_base64(bytes, url_safe)) } else { None };
        /// Decodes base64 of either form to text.
        "base64:decodeString"(encoded: text, charset: charset) => charset.decode(&decode_base64(&encoded, frame)?);
        /// Decodes base64 of either form to bytes.
        "base64:decodeBytes"(encoded: text) => Value::ByteArray(decode_base64(&encoded, frame)?);
    }
}

fn url_decode(text: &str, charset: Charset) -> Evaluated<String> {
    let is_hex = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_hex) {
        return coerce::mismatch("two hexadecimal digits after each %", &text.into());
    }
    // Characters beyond ASCII stand for themselves, whatever the charset.
    let decoded = text.split_inclusive(|c: char| !c.is_ascii()).map(|piece| {
        let (ascii, other) = piece.split_at(piece.bytes().take_while(u8::is_ascii).count());
        charset.decode(&percent_encoding::percent_decode_str(&ascii.replace('+', " ")).collect::<Vec<_>>()) + other
    });
    Ok(decoded.collect())
}

fn escape_xml(text: &str, keeps_controls: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match (c, XML_ENTITIES.iter().find(|(special, _)| *special == c)) {
            (_, Some((_, name))) => out.extend(["&", name, ";"]),
            ('\t' | '\n' | '\r' | '\u{85}', _) => out.push(c),
            ('\0' | '\u{fffe}' | '\u{ffff}', _) => {}
            (..' ', _) if !keeps_controls => {}
            _ if c.is_control() => out.push_str(&format!("&#{};", u32::from(c))),
            _ => out.push(c),
        }
    }
    out
}

/// The character that an escape stands for, if any, and the text after it.
type Unescaped<'a> = (Option<char>, &'a str);

/// `resolve` is given what follows each `mark`.
fn unescape(mut text: &str, mark: char, resolve: fn(&str) -> Evaluated<Unescaped>) -> Evaluated<String> {
    let mut out = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once(mark) {
        let (character, rest) = resolve(after)?;
        out.push_str(before);
        out.extend(character);
        text = rest;
    }
    Ok(out + text)
}

fn xml_entity(text: &str) -> Unescaped<'_> {
    let (name, rest) = text.split_at(text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'#').count());
    let character = match name.strip_prefix('#') {
        Some(number) => {
            let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
            u32::from_str_radix(digits, radix).ok().and_then(char::from_u32)
        }
        None => XML_ENTITIES.iter().find(|(_, known)| *known == name).map(|(character, _)| *character),
    };
    let (character, rest) = character.zip(rest.strip_prefix(';')).unwrap_or(('&', text));
    (Some(character), rest)
}

fn java_escape(text: &str) -> Evaluated<Unescaped<'_>> {
    let mut characters = text.chars();
    let character = match characters.next() {
        Some('u') => {
            return unicode_escape(text).map_or_else(|| coerce::mismatch(r"four digits after \u", &text.into()), Ok);
        }
        Some(first @ '0'..='7') => {
            let most = if first <= '3' { 3 } else { 2 };
            let (digits, rest) =
                text.split_at(text.bytes().take(most).take_while(|b| matches!(b, b'0'..=b'7')).count());
            return Ok((u8::from_str_radix(digits, 8).ok().map(char::from), rest));
        }
        Some('b') => Some('\x08'),
        Some('f') => Some('\x0c'),
        Some('n') => Some('\n'),
        Some('r') => Some('\r'),
        Some('t') => Some('\t'),
        other => other,
    };
    Ok((character, characters.as_str()))
}

/// `uXXXX`, with the second half of its pair if it has one.
fn unicode_escape(text: &str) -> Option<Unescaped<'_>> {
    fn unit(text: &str) -> Option<(u16, &str)> {
        let (digits, rest) = text.strip_prefix('u')?.trim_start_matches('u').split_at_checked(4)?;
        Some((u16::from_str_radix(digits, 16).ok()?, rest))
    }
    let (first, rest) = unit(text)?;
    let pair = || {
        let (second, rest) = unit(rest.strip_prefix('\\')?)?;
        Some((char::decode_utf16([first, second]).next()?.ok()?, rest))
    };
    let (character, rest) = char::from_u32(first.into()).map(|c| (c, rest)).or_else(pair).unwrap_or(('?', rest));
    Some((Some(character), rest))
}

fn decode_base64(text: &str, frame: &Frame) -> Evaluated<Vec<u8>> {
    java::decode_base64(text, frame.environment.lenient).map_or_else(|| coerce::mismatch("base64", &text.into()), Ok)
}
