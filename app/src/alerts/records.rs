//! The records behind a data or drift rule's alert, and its whole text. They come straight from the engine.

use leptos::prelude::*;
use millrace_protocol::{AlertEntry, RuleStatus};

use crate::api::{self, Remote};
use crate::designer::RecordCard;
use crate::kit::*;
use crate::page::loaded;
use crate::people::Me;

pub fn dialog(AlertEntry { title, about, engine, rule, .. }: AlertEntry, on_close: Callback<()>) -> AnyView {
    let statuses = Remote::new(move || api::engine::rules(engine.as_deref().unwrap_or_default(), &about.id));
    let is_shown_records = Me::expect().0.read().preview.other_engines;
    let content = loaded(statuses, move |statuses| {
        let status = statuses.get().into_iter().find(|status| Some(&status.rule) == rule.as_ref());
        match status.filter(|status| status.matched > 0) {
            _ if !is_shown_records => note("Preview is turned off for your organization, so engines show no records."),
            None => note("The job has started again since. An engine keeps a rule's records until then."),
            Some(status) => found(status),
        }
    });
    let description = "The latest that matched. They come from the engine, and the hub never has them.";
    view! { <Dialog title=format!("Records of “{title}”") description wide=true on_close>{content}<DialogDone on_close /></Dialog> }
        .into_any()
}

fn found(RuleStatus { alert, samples, matched, evaluated, .. }: RuleStatus) -> AnyView {
    let tally = format!("Matched {} of {}.", format::count(matched), format::count(evaluated));
    let none = samples.is_empty().then_some(" The rule keeps no samples.");
    view! {
        {alert.map(|alert| view! { <Banner tone=Tone::Warning><p>{alert.text}</p></Banner> })}
        <p class="muted">{tally}{none}</p>
        <div class="alert-records" tabindex="0" role="group" aria-label="Records">
            {samples.into_iter().map(|record| view! { <RecordCard record /> }).collect_view()}
        </div>
    }
    .into_any()
}

fn note(text: &'static str) -> AnyView {
    view! { <Banner tone=Tone::Neutral><p>{text}</p></Banner> }.into_any()
}
