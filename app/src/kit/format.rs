//! Numbers, durations and times as people read them.

use wasm_bindgen::JsValue;

/// `5,386`
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `0.5`, `950`, `12.3k`, `1.2M`: for axes and other tight places.
pub fn compact(number: f64) -> String {
    let scales = [(1e9, "B"), (1e6, "M"), (1e3, "k")];
    let (scale, suffix) = scales.into_iter().find(|(scale, _)| number >= scale * 0.9995).unwrap_or((1.0, ""));
    let scaled = number / scale;
    let rounded = if scaled >= 100.0 { scaled.round() } else { (scaled * 10.0).round() / 10.0 };
    format!("{rounded}{suffix}")
}

/// `1 job`, `2 jobs`
pub fn plural(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as u64), if number == 1 { "" } else { "s" })
}

/// `40 µs`, `12 ms`, `3.5 s`, `2 min 5 s`, `1 h 20 min`
pub fn duration(ms: f64) -> String {
    let seconds = (ms / 1000.0) as u64;
    match seconds {
        0 if ms <= 0.0 => "0 ms".to_owned(),
        0 if ms < 1.0 => format!("{:.0} µs", ms * 1000.0),
        0 => format!("{} ms", ms as u64),
        1..60 => format!("{} s", compact(ms / 1000.0)),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        _ => format!("{} d {} h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// `12 s`, `5 min`, `3 h`, `2 days`
pub fn age(elapsed_ms: i64) -> String {
    match elapsed_ms / 60_000 {
        ..1 => format!("{} s", elapsed_ms.max(0) / 1000),
        minutes @ 1..60 => format!("{minutes} min"),
        minutes @ 60..1440 => format!("{} h", minutes / 60),
        minutes => plural((minutes / 1440) as usize, "day"),
    }
}

/// As [`age`], but `1 h 29 min`, since to someone who waits that is not an hour.
pub fn wait(ms: i64) -> String {
    match ms / 60_000 {
        minutes @ 60..1440 if minutes % 60 > 0 => format!("{} h {} min", minutes / 60, minutes % 60),
        _ => age(ms),
    }
}

/// `just now`, `5 min ago`, `3 days ago`
pub fn ago(elapsed_ms: i64) -> String {
    if elapsed_ms < 60_000 { "just now".to_owned() } else { format!("{} ago", age(elapsed_ms)) }
}

/// `2026-03-09 14:05:09`, in the browser's time zone.
pub fn date_time(ms: i64) -> String {
    let date = local(ms);
    format!("{}-{:02}-{:02} {}", date.get_full_year(), date.get_month() + 1, date.get_date(), clock_time(ms))
}

/// `14:05:09`, in the browser's time zone.
pub fn clock_time(ms: i64) -> String {
    let date = local(ms);
    format!("{:02}:{:02}:{:02}", date.get_hours(), date.get_minutes(), date.get_seconds())
}

fn local(ms: i64) -> js_sys::Date {
    js_sys::Date::new(&JsValue::from_f64(ms as f64))
}
