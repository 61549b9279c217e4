//! Numbers as Java prints and reads them.

use std::fmt::{LowerExp, Write};

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::Sign;
use compact_str::{CompactString, format_compact};

/// `14.0`, `0.001`, `1.0E7`, `NaN`, `Infinity`. Does not allocate.
pub fn double_text(number: f64) -> CompactString {
    floating_text(number, number)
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
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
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
    fn decimals_keep_their_scale() {
        for text in ["0", "0.00", "1.50", "-12.345", "100", "0.000001", "1E-7", "-1.20E-7", "1E+3", "1.5E+10"] {
            assert_eq!(decimal_text(&text.parse().unwrap()), text);
        }
    }
}
