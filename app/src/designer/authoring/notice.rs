//! What the designer says when it has no engine to ask.

use leptos::prelude::*;
use millrace_protocol::Role;

use super::chooser::ChooserDialog;
use super::{Authoring, Contact};
use crate::api::{self, Submission};
use crate::designer::draft::Saver;
use crate::engines::Unfit;
use crate::kit::{Banner, Tone};
use crate::people::Me;

const MEANWHILE: &str = "You can go on editing, but Preview, Validate and Test Run need an engine.";

#[component]
pub fn EngineNotice() -> impl IntoView {
    let (authoring, saver, saving) = (Authoring::expect(), Saver::expect(), Submission::default());
    let is_choosing = RwSignal::new(false);
    let retry = move |_| {
        authoring.engines.reload();
        authoring.retry.notify();
    };
    let ways_on = move || {
        view! {
            <button type="button" class="btn small" on:click=retry>"Try again"</button>
            <button type="button" class="btn small" on:click=move |_| is_choosing.set(true)>"Choose another"</button>
        }
        .into_any()
    };
    let reload = move |url: String| {
        let save_and_reload = move |_| {
            let url = url.clone();
            saving.run(saver.save(), move |_| api::engine::reload_for(&url));
        };
        view! { <button type="button" class="btn small" on:click=save_and_reload>"Save and reload"</button> }.into_any()
    };
    let me = Me::expect();
    let banner = move || {
        let cannot_be_used = format!("The engine “{}” cannot be used.", authoring.name());
        let (headline, detail, remedy) = match (authoring.contact.get(), authoring.engine()) {
            (Contact::NoEngine, _) if !me.has(Role::EngineAdministrator) => {
                ("No engine is shared with you.".to_owned(), "Ask an administrator for one.".to_owned(), ().into_any())
            }
            (Contact::NoEngine, _) => {
                let remedy = view! { <a class="btn small" href="/engines">"Add an engine"</a> };
                ("You have no engine yet.".to_owned(), String::new(), remedy.into_any())
            }
            (Contact::Unfit(unfit), Some(engine)) => {
                let url = engine.profile.public_url.clone();
                let remedy = if unfit == Unfit::NeedsReload { reload(url) } else { ways_on() };
                (cannot_be_used, unfit.explanation(&engine), remedy)
            }
            (Contact::Lost(error), _) => (cannot_be_used, error.to_string(), ways_on()),
            _ => return None,
        };
        let text = view! { <p><strong>{headline}</strong>" "{detail}" "{MEANWHILE}</p> };
        Some(view! { <Banner tone=Tone::Warning>{text}{remedy}</Banner> }.into_any())
    };
    view! { {banner} <Show when=move || is_choosing.get()><ChooserDialog on_close=move || is_choosing.set(false) /></Show> }
}
