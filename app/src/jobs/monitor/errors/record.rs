//! One error record: a line that opens to show the record, where it arose and what a replay would do with it.

use icondata_lu::LuChevronRight;
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::{Obstacle, REPLAY_RUN_PREFIX, RecordView, ReplayMark, Run, StoredError};

use super::findings::Row;
use super::{Panel, title_of};
use crate::api::Remote;
use crate::kit::*;

pub fn view(panel: Panel, row: Memo<Row>, runs: Remote<Vec<Run>>) -> AnyView {
    let StoredError { at, error, original, .. } = row.get_untracked().error;
    let form = |caption: Option<&'static str>, record: &RecordView| {
        let caption = caption.map(|caption| view! { <figcaption>{caption}</figcaption> });
        view! { <figure>{caption}<pre tabindex="0">{format!("{:#}", record.value)}</pre></figure> }
    };
    let forms = (
        original.as_ref().map(|original| form(Some("As the origin read it"), original)),
        form(original.as_ref().map(|_| "As the stage left it"), &error.record),
    );
    let mark = move || {
        let ReplayMark { version, is_done, .. } = row.read().error.replay.clone()?;
        let (tone, text) = if is_done {
            (Tone::Success, format!("Replayed in v{version}"))
        } else {
            (Tone::Accent, "Replaying".into())
        };
        Some(view! { <Badge tone>{text}</Badge> })
    };
    let notes = move || {
        let (row, document) = (row.read(), panel.document.read());
        let outlook = outlook(&row.error, &document).filter(|_| panel.can_replay).unwrap_or_default();
        format!("{} {outlook}", provenance(&row, runs))
    };
    view! {
        <div class="error-record">
            {panel.can_replay.then(|| checkbox(panel, row))}
            <details>
                <summary>
                    <Icon icon=LuChevronRight />
                    <time class="muted" title=format::date_time(at)>{format::clock_time(at)}</time>
                    <strong class="truncate">{move || title_of(&panel.document.read(), &row.read().error.stage)}</strong>
                    <Badge tone=Tone::Danger>{error.code}</Badge>
                    <span class="error-message">{error.message}</span>
                    {mark}
                </summary>
                <p class="error-notes muted">{notes}</p>
                <div class="error-forms">{forms}</div>
            </details>
        </div>
    }
    .into_any()
}

fn checkbox(Panel { picked, .. }: Panel, row: Memo<Row>) -> AnyView {
    let is_own = move |other: &Row| other.error.id == row.read_untracked().error.id;
    let toggle = move |event| {
        let mut picked = picked.write();
        picked.retain(|other| !is_own(other));
        picked.extend(event_target_checked(&event).then(|| row.get_untracked()));
    };
    view! {
        <input
            type="checkbox"
            aria-label=format!("Select {}", row.read_untracked().error.error.record.id)
            disabled=move || !row.read().error.is_replayable()
            prop:checked=move || picked.read().iter().any(is_own)
            on:change=toggle
        />
    }
    .into_any()
}

fn provenance(Row { engine, error }: &Row, runs: Remote<Vec<Run>>) -> String {
    let number = runs.with(|runs| runs.iter().find(|run| run.id == error.run).map(|run| run.number)).flatten();
    let run = match (error.run.strip_prefix(REPLAY_RUN_PREFIX), number) {
        (Some(replay), _) => format!("replay {replay}"),
        (None, Some(number)) => format!("run {number}"),
        (None, None) => "an earlier run".to_owned(),
    };
    let (id, time) = (&error.error.record.id, format::date_time(error.at));
    format!("{id} failed in {run}, in v{}, on “{}” at {time}.", error.version, engine.name)
}

fn outlook(error: &StoredError, document: &Pipeline) -> Option<String> {
    let titles =
        |ids: &[String]| ids.iter().map(|id| format!("“{}”", title_of(document, id))).collect::<Vec<_>>().join(", ");
    Some(match (&error.replay, error.obstacle) {
        (Some(mark), _) => format!("Replay {} took it.", mark.number),
        (_, Some(Obstacle::Unread)) => {
            "The origin made no record of this, so it cannot be replayed. Mend it, and give it to the origin again."
                .into()
        }
        (_, Some(Obstacle::ReadAgain)) => {
            "It stopped the pipeline, so the next run reads it again. It needs no replay.".into()
        }
        (_, Some(Obstacle::NoOriginal)) => {
            "It is not of a record that the origin read, so it cannot be replayed.".into()
        }
        _ if !error.partly_written_to.is_empty() => {
            format!(
                "Part of its original was written to {}. A replay would repeat that.",
                titles(&error.partly_written_to)
            )
        }
        _ if !error.written_to.is_empty() => {
            format!(
                "Its original was written to {}. A replay does not write it there again.",
                titles(&error.written_to)
            )
        }
        _ => return None,
    })
}
