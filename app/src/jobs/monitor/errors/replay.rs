//! Choosing the version to replay error records through.

use leptos::prelude::*;
use millrace_protocol::{ErrorFilter, Named, NewReplay};

use super::Panel;
use crate::api::{self, Remote, Submission};
use crate::jobs::version_option;
use crate::kit::*;
use crate::page::loaded;

/// One engine's part of a replay. Each replays the records that it keeps.
#[derive(Clone)]
pub struct Share {
    engine: Named,
    filter: ErrorFilter,
    records: u64,
}

impl Share {
    /// Of the picked records or else of all that matched. Any that have come since are left alone.
    pub fn all(panel: Panel) -> Vec<Self> {
        let (answers, picked) = (panel.findings.answers.read_untracked(), panel.picked.read_untracked());
        let shares = answers.iter().filter_map(|answer| {
            let (engine, page) = (answer.engine.clone(), answer.page.as_ref().ok()?);
            let ids: Vec<_> =
                picked.iter().filter(|row| row.engine == engine).map(|row| row.error.id.clone()).collect();
            let (records, filter) = match picked.is_empty() {
                true => (page.replayable, ErrorFilter { through: page.newest.clone(), ..answer.search.filter.clone() }),
                false => (ids.len() as u64, ErrorFilter { ids: Some(ids), ..ErrorFilter::default() }),
            };
            (records > 0).then_some(Self { engine, filter, records })
        });
        shares.collect()
    }
}

#[component]
pub fn ReplayDialog(panel: Panel, shares: Vec<Share>, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let job = panel.job.get_untracked();
    let records = format::plural(shares.iter().map(|share| share.records as usize).sum(), "record");
    let version = RwSignal::new(job.newer_version.unwrap_or(job.version).id);
    let (allow_repeats, refusals, submission) = (RwSignal::new(false), RwSignal::new(None), Submission::default());
    // Those that no engine has accepted yet.
    let shares = StoredValue::new(shares);

    let submit = move || {
        let (job, version, allow_repeats) = (job.id.clone(), version.get_untracked(), allow_repeats.get_untracked());
        let pending = shares.get_value();
        let ask_each = async move {
            let (mut refused, mut reasons) = (Vec::new(), Vec::new());
            for share in pending {
                let request = NewReplay { filter: share.filter.clone(), allow_repeats };
                if let Err(error) = api::engine::replay(&share.engine.id, &job, &version, &request).await {
                    reasons.push(format!("On “{}”: {error}", share.engine.name));
                    refused.push(share);
                }
            }
            Ok((refused, reasons))
        };
        submission.run(ask_each, move |(refused, reasons)| {
            panel.picked.set(Vec::new());
            panel.findings.reload();
            shares.set_value(refused);
            if reasons.is_empty() { on_close.run(()) } else { refusals.set(Some(reasons.join(" "))) }
        });
    };
    let choice = loaded(Remote::new(move || api::pipelines::versions(&job.pipeline.id)), move |versions| {
        let options: Vec<_> = versions.get().into_iter().map(version_option).collect();
        view! { <SelectField label="Version" value=version options /> }.into_any()
    });
    view! {
        <Dialog
            title=format!("Replay {records}")
            description="Each goes once through the version’s stages, as the origin read it, with this job’s parameter values."
            on_close
            on_submit=submit
        >
            {choice}
            <p class="muted">
                "The job keeps its version and its offset. A destination that has a record already is passed by, and a \
                 record that fails again becomes a new error record."
            </p>
            <label class="switch-row">
                <input type="checkbox" bind:checked=allow_repeats />
                <strong>"Allow repeats"</strong>
                <span class="muted">
                    "Also replays a record that was partly written, or written to a destination that this version lacks."
                </span>
            </label>
            <ErrorBanner message=refusals />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy>"Replay"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
