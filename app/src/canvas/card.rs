//! A stage's card, with its ports and its counts, and the outline around the cards of an open box.

use icondata_lu::{LuArrowRightFromLine, LuArrowRightToLine, LuPlay, LuPuzzle, LuSquare, LuTriangleAlert};
use leptos::prelude::*;
use millrace_model::{Feed, Port, Role};
use millrace_protocol::StageCounts;

use super::diagram::Drawing;
use super::{Card, CardFace, Part, Point, feed_label, output_label};
use crate::kit::{Icon, format};

/// Counts from here on are shortened, so that three fit under a card.
const LONGEST_EXACT_COUNT: u64 = 99_999;

#[component]
pub(super) fn StageCard(id: String, drawing: Drawing) -> impl IntoView {
    let Drawing { scene, highlights, counts, .. } = drawing;
    let id = StoredValue::new(id);
    let part = move || Part::Stage(id.get_value());
    let corner = Memo::new(move |_| scene.read().cards.get(&*id.read_value()).map(|card| card.corner));
    // Its corner is left out, so that a move redraws nothing inside it.
    let card = Memo::new(move |_| Card {
        corner: Point::default(),
        ..scene.read().cards.get(&*id.read_value()).cloned().unwrap_or_default()
    });
    let counts =
        Memo::new(move |_| Some(counts.read().as_ref()?.stages.get(&*id.read_value()).cloned().unwrap_or_default()));
    let is_counted = Memo::new(move |_| counts.read().is_some());
    let is_set_based = scene.read_untracked().is_set_based;
    let counts_row = move || match is_set_based {
        true => rows_counted(counts, card.read().face.role),
        false => counts_row(counts, drawing.errors_at.map(|path| path.run(id.get_value()))),
    };
    let class = move || {
        let (card, id) = (card.read(), id.read_value());
        let looks =
            [(card.face.icon.is_none(), " unknown"), (card.is_box, " fragment"), (card.holder.is_some(), " inner")];
        let looks: String = looks.into_iter().filter(|(applies, _)| *applies).map(|(_, class)| class).collect();
        format!("stage{looks}{}", highlights.classes_of(&id))
    };
    view! {
        <div
            class=class
            style:transform=move || (corner.get().unwrap_or_default() + highlights.shift_of(&id.read_value())).translation()
            style:height=move || format!("{}px", card.read().area().size.y)
            data-stage=id.get_value()
            role="group"
            aria-label=move || card.read().face.title.clone()
            tabindex=drawing.tabindex()
            on:focus=move |_| drawing.select(part())
            on:pointerdown=move |event| drawing.press(part(), event)
        >
            {move || contents(&id.read_value(), card.get(), drawing)}
            {drawing.badge.map(|badge| badge.run(id.get_value()))}
            {move || is_counted.get().then(counts_row)}
        </div>
    }
    .into_any()
}

fn contents(id: &str, card: Card, drawing: Drawing) -> AnyView {
    let port = |output: &String| {
        let port = Port::new(id, output);
        let label = short_label(output).map(|label| view! { <span class="port-label">{label.to_owned()}</span> });
        let class = if port.is_for_events() { "port output events" } else { "port output" };
        view! {
            <div
                class=class
                data-output=output.clone()
                title=output_label(output).map(|label| format!("Output {label}"))
                style:top=card.output_point(output).map(|point| format!("{}px", point.y))
                on:pointerdown=move |event| drawing.press(Part::Output(port.clone()), event)
            >
                {label}
            </div>
        }
    };
    let ports: Vec<_> = card.outputs.iter().map(port).collect();
    let feeds = (!card.feeds.is_empty())
        .then(|| view! { <div class="stage-feeds">{card.feeds.into_iter().map(feed_chip).collect_view()}</div> });
    let longest_label = card.outputs.iter().filter_map(|output| Some(short_label(output)?.chars().count())).max();
    view! {
        <div class:labelled=longest_label.is_some() style=longest_label.map(|letters| format!("--letters: {letters}"))>
            <CardFace face=card.face />
        </div>
        {card.has_input.then(|| view! { <div class="port input-port"></div> })}
        {feeds}
        {ports}
    }
    .into_any()
}

/// A box names an output after the stage inside, as in `route.large`. Its card has room for the last part.
fn short_label(output: &str) -> Option<&str> {
    output_label(output)?.rsplit('.').next()
}

#[component]
pub(super) fn Outline(id: String, drawing: Drawing) -> impl IntoView {
    let Drawing { scene, highlights, .. } = drawing;
    let id = StoredValue::new(id);
    let part = move || Part::Stage(id.get_value());
    let open = Memo::new(move |_| scene.read().open_boxes.get(&*id.read_value()).cloned().unwrap_or_default());
    view! {
        <div
            class=move || format!("open-box{}", highlights.classes_of(&id.read_value()))
            style:transform=move || (open.read().area.corner + highlights.shift_of(&id.read_value())).translation()
            style:width=move || format!("{}px", open.read().area.size.x)
            style:height=move || format!("{}px", open.read().area.size.y)
            role="group"
            aria-label=move || format!("{}, expanded", open.read().face.title)
            on:pointerdown=move |event| drawing.press(part(), event)
        >
            <div class="open-box-title">
                <Icon icon=LuPuzzle />
                <strong class="truncate">{move || open.read().face.title.clone()}</strong>
                <span class="truncate">{move || open.read().face.label.clone()}</span>
            </div>
            {drawing.badge.map(|badge| badge.run(id.get_value()))}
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

/// A back end counts only what it reads and writes.
fn rows_counted(counts: Memo<Option<StageCounts>>, role: Option<Role>) -> AnyView {
    let rows = move || format::count(counts.read().as_ref().map_or(0, |counts| counts.input.max(counts.output)));
    let verb = match role {
        Some(Role::Origin) => " read",
        Some(Role::Destination) => " written",
        _ => return ().into_any(),
    };
    view! { <div class="stage-counts" data-count="rows">{rows}{verb}</div> }.into_any()
}

/// Its elements stay as the counts change, so that a press on the count of errors is not lost.
fn counts_row(counts: Memo<Option<StageCounts>>, errors_at: Option<String>) -> AnyView {
    let count =
        |name: &'static str, meaning: &'static str, icon, read: fn(&StageCounts) -> u64, path: Option<String>| {
            let number = Memo::new(move |_| counts.read().as_ref().map_or(0, read));
            let shown = move || match number.get() {
                number @ ..=LONGEST_EXACT_COUNT => format::count(number),
                number => format::compact(number as f64),
            };
            let path = Signal::derive(move || path.clone().filter(|_| number.get() > 0));
            view! {
                <a
                    data-count=name
                    class:zero=move || number.get() == 0
                    title=move || format!("{meaning}: {}", format::count(number.get()))
                    href=path
                    // The canvas would capture the pointer, and with it the click.
                    on:pointerdown=move |event| path.read().iter().for_each(|_| event.stop_propagation())
                >
                    <Icon icon />
                    {shown}
                </a>
            }
        };
    view! {
        <div class="stage-counts">
            {count("input", "Records in", LuArrowRightToLine, |counts| counts.input, None)}
            {count("output", "Records out", LuArrowRightFromLine, |counts| counts.output, None)}
            {count("error", "Error records", LuTriangleAlert, |counts| counts.error, errors_at)}
        </div>
    }
    .into_any()
}
