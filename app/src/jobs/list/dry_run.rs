//! A bulk action: what the hub would do to each job and, once that is confirmed, what it did.

use futures_util::FutureExt;
use leptos::prelude::*;
use millrace_protocol::{BulkAction, BulkJobs, BulkResult, Effect as Verdict, Job, JobSelection, Named, Subject};

use super::effects::{Line, effects, focus_effects};
use crate::api::{self, Live, Remote, Submission};
use crate::jobs::actions::{Pauses, wording};
use crate::jobs::job_path;
use crate::kit::*;
use crate::page::{Selection, loaded};

/// So many go in one request, so that none takes long and progress can be shown.
const JOBS_AT_ONCE: usize = 100;

#[component]
pub fn DryRunDialog(
    action: BulkAction,
    jobs: JobSelection,
    selection: Selection<Job>,
    on_close: Callback<()>,
) -> impl IntoView {
    let (live, words, submission) = (Live::expect(), wording(action), Submission::default());
    let title = words.title(&match &jobs {
        JobSelection::Ids(ids) => format::plural(ids.len(), "selected job"),
        JobSelection::Filter(_) => "all matching jobs".to_owned(),
    });
    let plan = Remote::new(move || api::jobs::bulk(&BulkJobs { action, jobs: jobs.clone(), dry_run: true }));
    let (results, progress) = (RwSignal::new(None::<Vec<BulkResult>>), RwSignal::new(0));
    let stops = matches!(action, BulkAction::Stop | BulkAction::ForceStop);
    let pauses = Pauses::new(Signal::derive(move || {
        let stopped = plan.value.get().into_iter().flatten().filter(|result| stops && result.effect == Verdict::Done);
        stopped.map(|result| result.job.id).collect()
    }));
    let submit = move || {
        let Some(plan) = plan.value.get().filter(|_| results.read().is_none()) else { return };
        submission.run(pauses.pause().then(move |()| carry_out(action, plan, progress)), move |all| {
            let dealt_with = all.iter().filter(|result| result.effect != Verdict::Refused);
            selection.release(&dealt_with.map(|result| result.job.id.clone()).collect::<Vec<_>>());
            live.refresh(Subject::Job);
            results.set(Some(all));
            focus_effects();
        });
    };
    let lines = move |all: Vec<BulkResult>, are_there: bool| {
        let line = |BulkResult { job: Named { id, name }, effect, message }| {
            let path = (are_there && (action != BulkAction::Delete || effect != Verdict::Done)).then(|| job_path(&id));
            Line { name, path, effect, message }
        };
        all.into_iter().map(line).collect()
    };
    let dry_run = move |plan: Memo<Vec<BulkResult>>| {
        let count = plan.read().iter().filter(|result| result.effect == Verdict::Done).count();
        let label = move || match submission.busy.get() {
            true => format!("{} of {}", format::count(progress.get()), format::count(count as u64)),
            false => format!("{}{} ({})", words.label, pauses.suffix(), format::count(count as u64)),
        };
        view! {
            {effects("Dry run", ["Will be done", "Nothing to do", "Will be refused"], lines(plan.get(), false))}
            {pauses.view()}
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy disabled={count == 0} danger=words.danger>{label}</SubmitButton>
            </DialogActions>
        }
        .into_any()
    };
    let content = move || match results.get() {
        Some(all) => {
            view! { {effects("Results", ["Done", "Unchanged", "Refused"], lines(all, true))}<DialogDone on_close /> }
                .into_any()
        }
        None => view! {
            <p class="muted">{words.consequence} " This is a dry run: nothing has been changed yet."</p>
            {loaded(plan, dry_run)}
        }
        .into_any(),
    };
    view! { <Dialog title wide=true on_close on_submit=submit>{content}</Dialog> }.into_any()
}

/// Acts on just the jobs that the dry run said it would, whatever has come to match since. Closing the dialog, which
/// disposes of `progress`, stops it.
async fn carry_out(action: BulkAction, plan: Vec<BulkResult>, progress: RwSignal<u64>) -> api::Result<Vec<BulkResult>> {
    let (wanted, mut all): (Vec<_>, Vec<_>) = plan.into_iter().partition(|result| result.effect == Verdict::Done);
    for part in wanted.chunks(JOBS_AT_ONCE) {
        let jobs = JobSelection::Ids(part.iter().map(|result| result.job.id.clone()).collect());
        match api::jobs::bulk(&BulkJobs { action, jobs, dry_run: false }).await {
            Ok(results) => all.extend(results),
            Err(error) => all.extend(part.iter().map(|result| BulkResult {
                job: result.job.clone(),
                effect: Verdict::Refused,
                message: error.to_string(),
            })),
        }
        if progress.try_update(|done| *done += part.len() as u64).is_none() {
            break;
        }
    }
    Ok(all)
}
