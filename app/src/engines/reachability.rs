//! Whether this browser can call an engine, which is another matter than whether the hub hears from it.

use icondata_lu::{LuCircleCheck, LuLoaderCircle, LuRefreshCw, LuUnplug};
use leptos::prelude::*;
use millrace_protocol::Engine;

use crate::api::{self, Error, Remote};
use crate::kit::{Icon, Tone};

#[component]
pub fn Reachability(#[prop(into)] engine: Signal<Engine>) -> impl IntoView {
    // An engine that comes or goes is tested again.
    let subject = Memo::new(move |_| engine.with(|engine| (engine.profile.public_url.clone(), engine.online)));
    let health = Remote::new(move || api::engine::health(&subject.read().0));
    let state = move || {
        let (tone, icon, text) = match (&*health.error.read(), health.value.get()) {
            (Some(Error::NeedsReload { .. }), _) => (Tone::Neutral, LuRefreshCw, "Not tested yet"),
            (Some(_), _) => (Tone::Warning, LuUnplug, "Unreachable"),
            (None, Some(())) => (Tone::Success, LuCircleCheck, "Reachable"),
            (None, None) => (Tone::Neutral, LuLoaderCircle, "Testing…"),
        };
        view! { <span class=format!("reachability {}", tone.class())><Icon icon />{text}</span> }.into_any()
    };
    view! { <span title=health.message()>{state}</span> }
}
