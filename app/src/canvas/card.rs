//! A stage's card: its face, its ports, its mark and its counts.

use icondata_lu::{LuArrowRightFromLine, LuArrowRightToLine, LuCircleDashed, LuPlay, LuSquare, LuTriangleAlert};
use leptos::prelude::*;
use millrace_model::{EVENT_OUTPUT, Feed, Port, Role};
use millrace_protocol::StageCounts;

use super::{Card, Editing, Face, Part, feed_label, output_label};
use crate::kit::{Icon, format};

/// Counts from here on are shortened, so that three fit under a card.
const LONGEST_EXACT_COUNT: u64 = 99_999;

#[component]
pub(super) fn StageCard(
    id: String,
    card: Memo<Card>,
    counts: Memo<Option<StageCounts>>,
    editing: Option<Editing>,
) -> impl IntoView {
    let id = StoredValue::new(id);
    let part = move || Part::Stage(id.get_value());
    let face = Memo::new(move |_| card.read().face.clone());
    let feeds = Memo::new(move |_| card.read().feeds.clone());
    let takes_link =
        move || editing?.link_target.get().filter(|(to, _)| *to == *id.read_value()).map(|(_, takes)| takes);
    let press = move |part, event| {
        if let Some(editing) = editing {
            editing.press(part, event);
        }
    };
    let port = move |output: String| {
        let label = output_label(&output).map(|label| view! { <span class="port-label">{label.to_owned()}</span> });
        let (name, port) = (output.clone(), Port::new(id.get_value(), &output));
        let is_for_events = output == EVENT_OUTPUT;
        let top = move || card.with(|card| Some(format!("{}px", card.output_point(&name)?.y - card.corner.y)));
        view! {
            <div
                class="port output"
                class:events=is_for_events
                data-output=output
                style:top=top
                on:pointerdown=move |event| press(Part::Output(port.clone()), event)
            >
                {label}
            </div>
        }
    };
    view! {
        <div
            class="stage"
            class:unknown=move || face.read().icon.is_none()
            class:selected=move || editing.is_some_and(|editing| editing.is_selected(&part()))
            class:accepts=move || takes_link() == Some(true)
            class:refuses=move || takes_link() == Some(false)
            style:transform=move || card.read().corner.translation()
            style:width=move || format!("{}px", card.read().area().size.x)
            style:height=move || format!("{}px", card.read().area().size.y)
            data-stage=id.get_value()
            role="group"
            aria-label=move || face.get().title
            tabindex=editing.map(|_| 0)
            on:focus=move |_| editing.into_iter().for_each(|editing| editing.selection.set(Some(part())))
            on:pointerdown=move |event| press(part(), event)
        >
            {move || view! { <CardFace face=face.get() /> }}
            {move || card.read().has_input.then(|| view! { <div class="port input-port"></div> })}
            <div class="stage-feeds">{move || feeds.get().into_iter().map(feed_chip).collect_view()}</div>
            <For each=move || card.read().outputs.clone() key=Clone::clone children=port />
            {editing.map(|editing| view! { <Mark id editing /> })}
            {move || counts.get().map(|counts| view! { <StageCountsRow counts /> })}
        </div>
    }
    .into_any()
}

fn feed_chip(feed: Feed) -> impl IntoView {
    let icon = match feed {
        Feed::Errors => LuTriangleAlert,
        Feed::Start => LuPlay,
        Feed::Stop => LuSquare,
    };
    let title = format!("This stage reads the pipeline's {}.", feed_label(feed).to_lowercase());
    view! { <span class="feed-chip" data-feed=feed.name() title=title><Icon icon />{feed_label(feed)}</span> }
}

#[component]
pub fn CardFace(face: Face) -> impl IntoView {
    let kind = match (&face.icon, face.role) {
        (None, _) => format!("Unavailable: {}", face.label),
        (Some(_), Some(role)) if face.label == face.title => role_name(role).to_owned(),
        (Some(_), _) => face.label.clone(),
    };
    view! {
        <div class="stage-face" title=format!("{}\n{kind}", face.title)>
            <StageIcon shapes=face.icon role=face.role />
            <div class="stage-names">
                <div class="stage-title">{face.title.clone()}</div>
                <div class="stage-kind truncate">{kind.clone()}</div>
            </div>
        </div>
    }
    .into_any()
}

/// An engine supplies the shapes, so they go into a mask, where they can do nothing but be seen.
#[component]
pub fn StageIcon(shapes: Option<String>, role: Option<Role>) -> impl IntoView {
    let Some(shapes) = shapes else {
        return view! { <span class="stage-icon"><Icon icon=LuCircleDashed /></span> }.into_any();
    };
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24' fill='none' stroke='black' stroke-width='1.8' \
         stroke-linecap='round' stroke-linejoin='round'>{shapes}</svg>"
    );
    let mask = format!("url(\"data:image/svg+xml,{}\")", String::from(js_sys::encode_uri_component(&svg)));
    view! { <span class="stage-icon" data-role=role.map(role_name)><i style:mask-image=mask></i></span> }.into_any()
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Origin => "Origin",
        Role::Processor => "Processor",
        Role::Destination => "Destination",
        Role::Executor => "Executor",
    }
}

#[component]
fn Mark(id: StoredValue<String>, editing: Editing) -> impl IntoView {
    let problems = Memo::new(move |_| editing.problems.run(id.get_value()));
    view! {
        <Show when=move || !problems.read().is_empty()>
            <button
                type="button"
                class="stage-mark"
                tabindex="-1"
                title=move || problems.read().join("\n")
                aria-label=move || format::plural(problems.read().len(), "issue")
                on:pointerdown=|event| event.stop_propagation()
                on:click=move |_| editing.on_mark.run(id.get_value())
            >
                <Icon icon=LuTriangleAlert />
                {move || problems.read().len()}
            </button>
        </Show>
    }
}

#[component]
fn StageCountsRow(counts: StageCounts) -> impl IntoView {
    let count = |name: &'static str, meaning: &str, icon, number: u64| {
        let exact = format::count(number);
        let title = format!("{meaning}: {exact}");
        let shown = if number > LONGEST_EXACT_COUNT { format::compact(number as f64) } else { exact };
        view! { <span data-count=name class:zero=number == 0 title=title><Icon icon />{shown}</span> }
    };
    view! {
        <div class="stage-counts">
            {count("input", "Records in", LuArrowRightToLine, counts.input)}
            {count("output", "Records out", LuArrowRightFromLine, counts.output)}
            {count("error", "Error records", LuTriangleAlert, counts.error)}
        </div>
    }
}
