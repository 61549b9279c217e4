//! Numbers as Java prints and reads them.

use std::fmt::{LowerExp, Write};

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::Sign;
use compact_str::{CompactString, format_compact};

/// Java writes the sizes in this range with no exponent.
const POSITIONAL: std::ops::Range<f64> = 1e-3..1e7;

/// `14.0`, `0.001`, `1.0E7`, `NaN`, `Infinity`. Does not allocate.
pub fn double_text(number: f64) -> CompactString {
    with_double_text(number, |text| text.into())
}

/// Shows [`double_text`] to `read`, with no copy.
#[inline]
pub fn with_double_text<R>(number: f64, read: impl FnOnce(&str) -> R) -> R {
    // In this range zmij writes just what Java does, and several times faster than the standard library.
    if POSITIONAL.contains(&number.abs()) {
        read(zmij::Buffer::new().format_finite(number))
    } else {
        read(&floating_text(number, number))
    }
}

/// Appends [`double_text`]. Most numbers in data have few decimals, and whole-number arithmetic finds those quicker.
#[inline]
pub fn append_double(number: f64, bytes: &mut Vec<u8>) {
    const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
    let size = number.abs();
    let scaled = (size * 1e4 + 0.5) as i64;
    // No two decimals of eleven digits share a double, so if these digits read back they are the shortest that do.
    if !POSITIONAL.contains(&size) || scaled as f64 / 1e4 != size {
        return with_double_text(number, |text| bytes.extend_from_slice(text.as_bytes()));
    }
    if number < 0.0 {
        bytes.push(b'-');
    }
    let (whole, fraction) = (eight_digits(scaled as u64 / 10_000), eight_digits(scaled as u64 % 10_000) >> 32);
    let padding = (whole | 1 << 56).trailing_zeros() as usize / 8;
    let (start, point, decimals) = (bytes.len(), 8 - padding, 8 - (fraction | 1).leading_zeros() as usize / 8);
    bytes.extend_from_slice(&[0; 16]);
    let room = &mut bytes[start..start + 16];
    room[..8].copy_from_slice(&(whole >> (8 * padding) | ZEROS).to_le_bytes());
    room[point..point + 8].copy_from_slice(&((fraction | ZEROS) << 8 | u64::from(b'.')).to_le_bytes());
    bytes.truncate(start + point + 1 + decimals);
}

/// A digit in each byte, with the first in the lowest. Each step halves all the groups at once.
#[inline]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((twos - 10 * tens) << 8)
}

pub fn float_text(number: f32) -> CompactString {
    floating_text(number, number.into())
}

/// `number` gives the shortest digits for its own width; `wide` is the same value.
fn floating_text(number: impl std::fmt::Display + LowerExp, wide: f64) -> CompactString {
    if !wide.is_finite() {
        return match wide {
            f64::INFINITY => "Infinity".into(),
            f64::NEG_INFINITY => "-Infinity".into(),
            _ => "NaN".into(),
        };
    }
    if wide == 0.0 || POSITIONAL.contains(&wide.abs()) {
        let mut text = format_compact!("{number}");
        if wide.fract() == 0.0 {
            text.push_str(".0");
        }
        return text;
    }
    let mut text = format_compact!("{number:e}");
    if let Some(exponent) = text.find('e') {
        text.replace_range(exponent..=exponent, if text.contains('.') { "E" } else { ".0E" });
    }
    text
}

/// Keeps the scale (`1.50`), and uses an exponent for a negative scale (`1E+3`) or a tiny number (`1E-7`).
pub fn decimal_text(number: &BigDecimal) -> CompactString {
    let (unscaled, scale) = number.as_bigint_and_scale();
    let mut text = format_compact!("{}", unscaled.magnitude());
    let digits = text.len() as i64;
    let exponent = (digits - 1).saturating_sub(scale);
    if scale < 0 || exponent < -6 {
        if digits > 1 {
            text.insert(1, '.');
        }
        // Writing to a string cannot fail.
        let _ = write!(text, "E{exponent:+}");
    } else if scale >= digits {
        text.insert_str(0, &"0.000000"[..(2 + scale - digits) as usize]);
    } else if scale > 0 {
        text.insert((digits - scale) as usize, '.');
    }
    if unscaled.sign() == Sign::Minus {
        text.insert(0, '-');
    }
    text
}

/// A number such as `12` or `-3.25`, with so few digits that plain arithmetic on them is exact.
#[derive(Debug, Clone, Copy)]
pub struct ShortDecimal {
    is_negative: bool,
    digits: i64,
    /// How many of the digits follow the point.
    pub scale: usize,
}

/// Any other spelling gives none, and needs a full parser.
#[inline]
pub fn short_decimal(text: &str) -> Option<ShortDecimal> {
    leading_decimal(text.as_bytes()).filter(|&(_, length)| length == text.len()).map(|(number, _)| number)
}

/// The short decimal that the text starts with, whatever follows it, and its length.
#[inline]
pub(crate) fn leading_decimal(text: &[u8]) -> Option<(ShortDecimal, usize)> {
    let mut digits = 0_i64;
    let mut pass_digits = |start: usize| {
        let mut at = start;
        while let Some(&byte @ b'0'..=b'9') = text.get(at) {
            digits = digits.wrapping_mul(10).wrapping_add(i64::from(byte - b'0'));
            at += 1;
        }
        (at > start).then_some(at)
    };
    let is_negative = text.first() == Some(&b'-');
    let point = pass_digits(usize::from(is_negative))?;
    let end = if text.get(point) == Some(&b'.') { pass_digits(point + 1)? } else { point };
    let number = ShortDecimal { is_negative, digits, scale: end.saturating_sub(point + 1) };
    (end - usize::from(is_negative) <= 15).then_some((number, end))
}

impl ShortDecimal {
    /// Gives none if it is written with a point.
    #[inline]
    pub fn as_whole(self) -> Option<i64> {
        (self.scale == 0).then_some(if self.is_negative { -self.digits } else { self.digits })
    }

    /// Both the digits and the power of ten are exact as doubles, so their quotient is correctly rounded.
    #[inline]
    pub fn as_double(self) -> f64 {
        const POWERS: [f64; 14] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13];
        let size = self.digits as f64 / POWERS[self.scale];
        if self.is_negative { -size } else { size }
    }
}

/// As `Double.valueOf`: padding and a closing `d` or `f` are allowed; `inf` and `nan` are not numbers.
pub fn parse_double(text: &str) -> Option<f64> {
    let text = super::trim(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok();
    }
    text.parse().ok().filter(|_| matches!(unsigned, "NaN" | "Infinity"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_switch_to_an_exponent_where_java_does() {
        for text in ["14.0", "-0.0", "0.001", "9.99E-4", "9999999.0", "1.0E7", "-1.2345678E7", "NaN", "-Infinity"] {
            assert_eq!(double_text(text.parse().unwrap()), text);
        }
        assert_eq!(float_text(0.1), "0.1");
        assert_eq!(float_text(1e10), "1.0E10");
    }

    #[test]
    fn the_fast_way_writes_what_the_general_one_does() {
        let scales = (-12..28).map(|half| 10_f64.powf(f64::from(half) / 3.0));
        for number in scales.flat_map(|scale| (1..200).map(move |step| scale * f64::from(step - 100) / 7.0)) {
            assert_eq!(double_text(number), floating_text(number, number));
            assert_eq!(double_text(number.round()), floating_text(number.round(), number.round()));
        }
    }

    #[test]
    fn a_double_is_appended_as_its_text() {
        let digits = (0..3000).chain((3..12).flat_map(|power| (-2..3).map(move |step| 10_i64.pow(power) + step)));
        let digits = digits.chain((0..3000).map(|step| step * 33_333_331));
        for number in digits.flat_map(|digits| [1.0, -100.0, 1e3, 1e4, 1e5, 7.0].map(|scale| digits as f64 / scale)) {
            let mut bytes = vec![b':'];
            append_double(number, &mut bytes);
            assert_eq!(String::from_utf8(bytes).unwrap(), format!(":{}", double_text(number)));
        }
    }

    #[test]
    fn short_decimals_read_as_a_full_parser_reads_them() {
        for text in ["0", "-0.0", "0.1", "-3.25", "1.1234567890123", "999999999999999", "4.35", "0.0000000000007"] {
            assert_eq!(short_decimal(text).unwrap().as_double().to_bits(), text.parse::<f64>().unwrap().to_bits());
        }
        for text in ["", "-", "+1", "1.", ".5", "1.2.3", "1e3", "1,5", "--1", "1234567890123456"] {
            assert!(short_decimal(text).is_none(), "{text}");
        }
    }

    #[test]
    fn decimals_keep_their_scale() {
        for text in ["0", "0.00", "1.50", "-12.345", "100", "0.000001", "1E-7", "-1.20E-7", "1E+3", "1.5E+10"] {
            assert_eq!(decimal_text(&text.parse().unwrap()), text);
        }
    }
}
