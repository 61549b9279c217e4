//! Times, shown as "5 min ago" and kept current.

use std::time::Duration;

use leptos::prelude::*;

use super::format;

#[derive(Clone, Copy)]
struct Clock(Trigger);

/// Starts the clock that every [`RelativeTime`] follows.
pub fn provide_clock() {
    let tick = Trigger::new();
    set_interval(move || tick.notify(), Duration::from_secs(15));
    provide_context(Clock(tick));
}

/// Milliseconds since the epoch, as the API counts time.
pub fn now_ms() -> i64 {
    js_sys::Date::now() as i64
}

#[component]
pub fn RelativeTime(ms: i64) -> impl IntoView {
    let Clock(tick) = expect_context();
    let text = move || {
        tick.track();
        format::ago(now_ms() - ms)
    };
    view! { <time title=format::date_time(ms)>{text}</time> }
}
