//! Writes a moment by a pattern.

use compact_str::{CompactString, ToCompactString};
use jiff::tz::TimeZone;

use super::pattern::{Item, Minutes, OffsetStyle};
use super::{Moment, zone};

pub(super) fn print(items: &[Item], moment: &Moment, zone: &TimeZone) -> CompactString {
    let mut out = CompactString::default();
    for item in items {
        match *item {
            Item::Literal(c) => out.push(c),
            Item::Number(field, width) => push_padded(&mut out, moment.get(field), width),
            Item::ShortYear(field, _) => push_padded(&mut out, moment.get(field) % 100, 2),
            Item::Name { field, full } => {
                let wanted = moment.get(field);
                let name = field.names().find(|(value, _)| *value == wanted);
                out.extend(name.map(|(_, name)| if full { name } else { short_name(name) }));
            }
            Item::Fraction(width) => push_padded(&mut out, moment.nanosecond / 10_i64.pow(9 - width as u32), width),
            Item::Offset(style) => push_offset(&mut out, moment.offset, style),
            Item::MailOffset => push_offset(&mut out, moment.offset, OffsetStyle::MAIL),
            Item::ZoneName { full } => match zone::name_at(zone, moment.millis, full) {
                Some(name) => out.push_str(&name),
                None => push_offset(&mut out, moment.offset, OffsetStyle::GMT),
            },
            Item::ZoneId => match zone.iana_name() {
                Some(name) => out.push_str(name),
                None => push_offset(&mut out, moment.offset, OffsetStyle::ISO),
            },
            Item::Optional(ref items) => out.push_str(&print(items, moment, zone)),
        }
    }
    out
}

pub(super) fn short_name(name: &str) -> &str {
    name.get(..3).unwrap_or(name)
}

pub(super) fn push_offset(out: &mut CompactString, seconds: i32, style: OffsetStyle) {
    if let (0, Some(zero)) = (seconds, style.zero) {
        return out.push_str(zero);
    }
    let minutes = i64::from(seconds).abs() / 60;
    out.push_str(style.prefix);
    out.push(if seconds < 0 { '-' } else { '+' });
    push_padded(out, minutes / 60, 2);
    if style.minutes == Minutes::Always || (style.minutes == Minutes::UnlessZero && minutes % 60 != 0) {
        out.push_str(style.separator);
        push_padded(out, minutes % 60, 2);
    }
}

fn push_padded(out: &mut CompactString, number: i64, width: usize) {
    let digits = number.unsigned_abs().to_compact_string();
    out.extend((number < 0).then_some('-'));
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(&digits);
}
