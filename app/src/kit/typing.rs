//! Waiting for the user to stop typing.

use std::time::Duration;

use leptos::prelude::*;

const PAUSE: Duration = Duration::from_millis(250);

/// Follows `typed`, trimmed, whenever it has stood still for a moment. It is for searches that cost something.
pub fn once_typed(typed: RwSignal<String>) -> Memo<String> {
    let settled = RwSignal::new(typed.get_untracked());
    Effect::new(move |_| {
        let text = typed.get();
        set_timeout(
            move || drop(typed.try_get_untracked().filter(|now| *now == text).map(|now| settled.try_set(now))),
            PAUSE,
        );
    });
    Memo::new(move |_| settled.read().trim().to_owned())
}
