//! Asking for the match of a connection that an imported pipeline names.

use leptos::prelude::*;
use millrace_protocol::{MatchConnection, WantedConnection};

use super::{NEW, connection_path, use_connections};
use crate::api::{self, Submission};
use crate::kit::{ErrorBanner, SelectField};

/// `on_matched` runs once the pipeline's draft uses one.
pub fn match_form(pipeline: String, wanted: WantedConnection, on_matched: Callback<()>) -> AnyView {
    let WantedConnection { name, connection_type } = wanted;
    let (offered, submission) = (use_connections(connection_type), Submission::default());
    let (chosen, is_matched) = (RwSignal::new(String::new()), RwSignal::new(false));
    let options = Signal::derive(move || {
        let offered = offered.value.get().into_iter().flatten().map(|connection| (connection.id, connection.name));
        [(String::new(), "Choose…".to_owned())].into_iter().chain(offered).collect::<Vec<_>>()
    });
    let label = format!("Match for the connection “{name}”");
    let submit = move |_| {
        let request = MatchConnection { name: name.clone(), connection: chosen.get() };
        submission.run(api::connections::match_in(&pipeline, &request), move |_| {
            is_matched.set(true);
            on_matched.run(());
        });
    };
    view! {
        <fieldset class="connection-actions" disabled=is_matched>
            <SelectField label value=chosen options />
            <button type="button" class="btn" disabled=move || chosen.read().is_empty() on:click=submit>
                {move || if is_matched.get() { "Matched" } else { "Match" }}
            </button>
            <a class="btn ghost" href=connection_path(NEW) target="_blank" data-needs="connection_editor">"New connection"</a>
        </fieldset>
        <ErrorBanner message=submission.message() />
    }
    .into_any()
}
