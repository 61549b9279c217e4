//! A log, with its filters.

use icondata_lu::{LuDownload, LuScrollText, LuSearchX};
use leptos::prelude::*;
use millrace_protocol::{LogLevel, LogLine, LogQuery, Named};

use super::lines::Lines;
use crate::kit::*;
use crate::page::{chosen, filter_select};

/// The filters that every log has.
#[derive(Clone, Copy)]
pub struct Narrowing {
    typed: RwSignal<String>,
    text: Memo<String>,
    level: RwSignal<String>,
}

impl Narrowing {
    pub fn new() -> Self {
        let typed = RwSignal::default();
        Self { typed, text: once_typed(typed), level: RwSignal::default() }
    }

    pub fn query(self) -> LogQuery {
        let level = chosen(self.level).and_then(|name| LogLevel::ALL.into_iter().find(|level| level.name() == name));
        LogQuery { level, search: Some(self.text.get()).filter(|text| !text.is_empty()), ..LogQuery::default() }
    }
}

/// `filters` go beside those of `narrowing`.
pub fn viewer(
    lines: Lines,
    narrowing: Narrowing,
    filters: AnyView,
    stages: Signal<Vec<Named>>,
    has_instances: Signal<bool>,
) -> AnyView {
    let levels = [(LogLevel::Warning, "Warnings and errors"), (LogLevel::Error, "Errors")];
    let levels = Signal::stored(levels.map(|(level, label)| (level.name().to_owned(), label.to_owned())).to_vec());
    // None until the first answer, and then whether it was narrowed and whether it has no line.
    let state = Memo::new(move |_| {
        let is_empty = lines.shown.read().is_empty();
        lines.answered.with(|query| (is_empty && *query != LogQuery::default(), is_empty))
    });
    let body = move || {
        match state.get() {
        None => lines.answered.error.read().is_none().then(|| view! { <Loading /> }).into_any(),
        Some((true, _)) => {
            view! { <EmptyState icon=LuSearchX title="No matches" text="Try other words, or fewer filters." /> }.into_any()
        }
        Some((_, true)) => {
            view! { <EmptyState icon=LuScrollText title="Nothing logged yet" text="Lines appear here as they are logged." /> }
                .into_any()
        }
        Some(_) => scroller(lines, stages, has_instances),
    }
    };
    view! {
        <div class="card-header log-bar">
            <div class="row">
                <SearchField label="Search the log" value=narrowing.typed />
                {filter_select(narrowing.level, "Level", "All levels", levels)}
                {filters}
            </div>
            <label class="log-follow"><input type="checkbox" bind:checked=lines.follows />"Follow"</label>
            <Button icon=LuDownload label="Download" on_click=move || lines.download() />
        </div>
        <ErrorBanner message=lines.answered.message() on_retry=move || lines.answered.reload() />
        <ErrorBanner message=lines.submission.message() />
        {body}
    }
    .into_any()
}

fn scroller(lines: Lines, stages: Signal<Vec<Named>>, has_instances: Signal<bool>) -> AnyView {
    let older = move || {
        let load = move |_| lines.load_older();
        view! { <button type="button" class="btn small" on:click=load>"Load older lines"</button> }
    };
    let has_older = Memo::new(move |_| lines.has_older.get());
    let children = move |line| self::line(line, stages, has_instances);
    view! {
        <div class="log" role="region" aria-label="Log" tabindex="0">
            <ol><For each=move || lines.shown.get() key=|line| line.id.clone() children /></ol>
            {move || has_older.get().then(older)}
        </div>
    }
    .into_any()
}

fn line(line: LogLine, stages: Signal<Vec<Named>>, has_instances: Signal<bool>) -> AnyView {
    let LogLine { at, level, instance, stage, message, .. } = line;
    let source = move || {
        let title =
            |id: &String| stages.read().iter().find(|stage| stage.id == *id).map_or(id, |stage| &stage.name).clone();
        let instance = instance.filter(|_| has_instances.get()).map(|number| format!("#{number} "));
        instance.into_iter().chain(stage.as_ref().map(title)).collect::<String>()
    };
    view! {
        <li class=format!("log-line {}", level.name())>
            <time>{format::date_time(at)}</time>
            <span class="log-level">{level.name()}</span>
            <span class="log-text"><strong>{source}</strong>{message}</span>
        </li>
    }
    .into_any()
}
