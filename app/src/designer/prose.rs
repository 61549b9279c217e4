//! Help and messages, in which backticks quote code.

use leptos::prelude::*;

/// All of it stays text: the backticks only choose which parts are set as code.
pub fn prose(text: &str) -> AnyView {
    if !text.matches('`').count().is_multiple_of(2) {
        return text.to_owned().into_any();
    }
    let part = |(part, is_code): (&str, bool)| {
        if is_code {
            view! { <code class="quoted">{part.to_owned()}</code> }.into_any()
        } else {
            part.to_owned().into_any()
        }
    };
    let parts = text.split('`').zip([false, true].into_iter().cycle());
    parts.filter(|(part, _)| !part.is_empty()).map(part).collect_view().into_any()
}
