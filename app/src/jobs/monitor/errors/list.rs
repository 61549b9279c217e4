//! One page of error records.

use icondata_lu::{LuChevronLeft, LuChevronRight};
use leptos::prelude::*;
use millrace_protocol::{DEFAULT_ERROR_PAGE, Run};

use super::findings::Row;
use super::{Panel, record};
use crate::api::{self, Remote};
use crate::kit::*;
use crate::page::rows;

pub fn records(panel: Panel) -> AnyView {
    let shown = Memo::new(move |_| panel.findings.rows());
    let run_count = Memo::new(move |_| panel.job.read().run_count);
    let runs = Remote::new(move || {
        run_count.track();
        api::jobs::runs(&panel.job.read_untracked().id)
    });
    // Engines keep them from run to run, and one that has been mended must not pass for a new one.
    let first_earlier = Memo::new(move |_| {
        let is_earlier = |latest: &Run, row: &Row| row.error.run != latest.id && row.error.at < latest.started_at;
        let shown = shown.read();
        let at =
            runs.with(|runs| shown.iter().position(|row| runs.first().is_some_and(|run| is_earlier(run, row))))??;
        Some(shown[at].error.id.clone())
    });
    let row = move |row: Memo<Row>| {
        let heading = move || {
            let is_first = first_earlier.read().as_ref() == Some(&row.read().error.id);
            is_first.then(|| view! { <h3 class="earlier-errors">"From earlier runs"</h3> })
        };
        (heading, record::view(panel, row, runs)).into_any()
    };
    (rows(shown, |row| &row.error.id, row), footer(panel, shown)).into_any()
}

fn footer(Panel { findings, turned, .. }: Panel, shown: Memo<Vec<Row>>) -> AnyView {
    let skipped = move || turned.read().len() as u64 * u64::from(DEFAULT_ERROR_PAGE);
    let (last, total) = (move || skipped() + shown.read().len() as u64, move || findings.sum(|page| page.total));
    let range = move || {
        let [first, last, total] = [skipped() + 1, last(), total()].map(format::count);
        format!("{first}–{last} of {total}")
    };
    let turn = move || {
        let end = shown.read_untracked().last().map(|row| row.error.id.clone());
        // A second press may come before the next page has.
        if end.as_ref() != turned.read_untracked().last() {
            turned.write().extend(end);
        }
    };
    let is_last = move || last() >= total() || shown.read().len() < DEFAULT_ERROR_PAGE as usize;
    view! {
        <nav class="row muted error-pages" aria-label="Pages">
            {range}
            <IconButton
                icon=LuChevronLeft
                label="Newer records"
                disabled=Signal::derive(move || skipped() == 0)
                on_click=move || drop(turned.write().pop())
            />
            <IconButton icon=LuChevronRight label="Older records" disabled=Signal::derive(is_last) on_click=turn />
        </nav>
    }
    .into_any()
}
