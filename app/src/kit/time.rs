//! Times, shown as "5 min ago" and kept current.

use std::time::Duration;

use leptos::prelude::*;

use super::format;

#[derive(Clone, Copy)]
struct Clock {
    slow: Trigger,
    each_second: Trigger,
}

/// Starts the clock that every [`RelativeTime`] and [`Age`] follows.
pub fn provide_clock() {
    let ticking = |seconds| {
        let tick = Trigger::new();
        set_interval(move || tick.notify(), Duration::from_secs(seconds));
        tick
    };
    provide_context(Clock { slow: ticking(15), each_second: ticking(1) });
}

/// Milliseconds since the epoch, as the API counts time.
pub fn now_ms() -> i64 {
    js_sys::Date::now() as i64
}

#[component]
pub fn RelativeTime(ms: i64) -> impl IntoView {
    let tick = expect_context::<Clock>().slow;
    let text = move || {
        tick.track();
        format::ago(now_ms() - ms)
    };
    view! { <time title=format::date_time(ms)>{text}</time> }
}

/// How long it has been since `ms`: `12 s`, `5 min`, `3 h`, `2 days`.
#[component]
pub fn Age(#[prop(into)] ms: Signal<i64>) -> impl IntoView {
    let tick = expect_context::<Clock>().each_second;
    let text = move || {
        tick.track();
        format::age(now_ms() - ms.get())
    };
    view! { <time title=move || format::date_time(ms.get())>{text}</time> }.into_any()
}

/// How long it is until `ms`: `in 12 s`, `in 3 h`.
#[component]
pub fn Countdown(ms: i64) -> impl IntoView {
    let tick = expect_context::<Clock>().each_second;
    let text = move || {
        tick.track();
        format!("in {}", format::wait(ms - now_ms()))
    };
    view! { <time title=format::date_time(ms)>{text}</time> }.into_any()
}
