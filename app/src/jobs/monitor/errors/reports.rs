//! What there is to say of each engine: that it does not answer, or how its latest replay went.

use leptos::prelude::*;
use millrace_protocol::{Outcome, Replay};

use super::Panel;
use super::findings::Answer;
use crate::api::{self, Submission};
use crate::kit::*;
use crate::page::rows;

#[derive(Clone, PartialEq)]
struct Report {
    engine: String,
    tone: Tone,
    text: String,
}

pub fn of_engines(panel: Panel) -> AnyView {
    let reports = Memo::new(move |_| panel.findings.answers.read().iter().filter_map(Report::of).collect::<Vec<_>>());
    rows(reports, |report| &report.engine, move |report| banner(panel, report))
}

fn banner(panel: Panel, report: Memo<Report>) -> AnyView {
    let (tone, submission) = (Memo::new(move |_| report.read().tone), Submission::default());
    let stop = move |_| {
        let (job, report) = (panel.job.read_untracked(), report.read_untracked());
        submission
            .run(api::engine::stop_replay(&report.engine, &job.id, &job.version.id), move |()| panel.findings.reload());
    };
    let banner = move || {
        let tone = tone.get();
        let stop = (tone == Tone::Accent)
            .then(|| view! { <button data-needs="job_operator" type="button" class="btn small" on:click=stop>"Stop the replay"</button> });
        view! { <Banner tone><p>{move || report.read().text.clone()}</p>{stop}</Banner> }
    };
    view! { {banner} <ErrorBanner message=submission.message() /> }.into_any()
}

impl Report {
    fn of(Answer { engine, page, .. }: &Answer) -> Option<Self> {
        let (tone, text) = match page {
            Ok(page) => describe(page.replays.first()?, &engine.name),
            Err(reason) => {
                (Tone::Warning, format!("Any error records on the engine “{}” are left out. {reason}", engine.name))
            }
        };
        Some(Self { engine: engine.id.clone(), tone, text })
    }
}

fn describe(replay: &Replay, engine: &str) -> (Tone, String) {
    let Replay { number, version, user, chosen, held_back, done, records, discarded, outcome, .. } = replay;
    let (tone, state, after) = match outcome {
        None => (Tone::Accent, "is under way", String::new()),
        Some(Outcome::Finished) if records.error + held_back == 0 => (Tone::Success, "finished", String::new()),
        Some(Outcome::Finished) => (Tone::Warning, "finished", String::new()),
        Some(Outcome::Stopped) => (Tone::Warning, "was stopped", " The rest can be replayed later.".to_owned()),
        Some(Outcome::Failed(failure)) => {
            (Tone::Danger, "failed", format!(" {failure}. The rest can be replayed later."))
        }
    };
    let [done, chosen] = [*done, *chosen].map(format::count);
    let mut text =
        format!("Replay {number} through v{version} on “{engine}”, by {user}, {state}: {done} of {chosen} replayed");
    let parts = [
        (records.output, "written"),
        (records.error, "failed again"),
        (*discarded, "discarded"),
        (*held_back, "held back so that nothing is repeated"),
    ];
    for (count, what) in parts.into_iter().filter(|(count, _)| *count > 0) {
        text += &format!(", {} {what}", format::count(count));
    }
    (tone, format!("{text}.{after}"))
}
