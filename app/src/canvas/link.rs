//! A link's line, and the stream link icon in its middle.

use leptos::prelude::*;

use super::diagram::Drawing;
use super::{Curve, Link, Part};

#[component]
pub(super) fn LinkLine(link: Link, drawing: Drawing) -> impl IntoView {
    let Drawing { scene, highlights, flowing, .. } = drawing;
    let (is_for_events, link) = (link.from.is_for_events(), StoredValue::new(link));
    let wire = Memo::new(move |_| scene.read().links.get(&*link.read_value()).cloned().unwrap_or_default());
    let carried_ends = Memo::new(move |_| {
        let (carried, link) = (highlights.carried.read(), link.read_value());
        (carried.contains(&link.from.stage), carried.contains(&link.to))
    });
    // One that is carried at both ends keeps its shape, and is only moved.
    let curve = Memo::new(move |_| match (wire.read().curve, carried_ends.get()) {
        (curve, (true, false)) => Curve { from: curve.from + highlights.carried_by.get(), ..curve },
        (curve, (false, true)) => Curve { to: curve.to + highlights.carried_by.get(), ..curve },
        (curve, _) => curve,
    });
    let shift = move || (carried_ends.get() == (true, true)).then(|| highlights.carried_by.get().translation());
    let path = move || curve.get().svg_path();
    let icon_place = move || {
        let (middle, heading) = curve.get().middle();
        format!("translate({} {}) rotate({heading:.0})", middle.x, middle.y)
    };
    let input_name = move || {
        let (name, (middle, _)) = (wire.get().input_name?, curve.get().middle());
        Some(view! { <text class="link-input" x=middle.x y=middle.y dy="-12">{name}</text> })
    };
    let label = move || {
        let (scene, link) = (scene.read(), link.read_value());
        let (from, to) = (scene.face_of(&link.from.stage)?, scene.face_of(&link.to)?);
        Some(format!("{} from {} to {}", if is_for_events { "Events" } else { "Link" }, from.title, to.title))
    };
    let class = Memo::new(move |_| {
        let (wire, link, selected) = (wire.read(), link.read_value(), highlights.selected.read());
        let is = |other: Signal<Option<Link>>| wire.own.is_some() && *other.read() == wire.own;
        let looks = [
            (true, "link"),
            (is_for_events, " events"),
            (wire.own.is_none(), " inner"),
            (matches!(carried_ends.get(), (true, false) | (false, true)), " stretched"),
            (wire.is_watched, " watched"),
            (wire.is_flowing || flowing.read().contains(&link.from), " flowing"),
            (highlights.is_link_faded(&link), " faded"),
            (selected.contains(&link.to) || selected.contains(&link.from.stage), " attached"),
            (is(highlights.selected_link), " selected"),
            (is(highlights.splice_target), " splicing"),
        ];
        looks.into_iter().filter(|(applies, _)| *applies).map(|(_, class)| class).collect::<String>()
    });
    let part = move || wire.get_untracked().own.filter(|_| drawing.takes_presses()).map(Part::Link);
    view! {
        <g
            class=class
            style:transform=shift
            role=if drawing.takes_presses() { "button" } else { "img" }
            aria-label=label
            aria-description=move || wire.with(|wire| if wire.is_watched { Some("Has rules".to_owned()) } else { wire.input_name.clone() })
            tabindex=drawing.takes_presses().then_some(-1)
            on:focus=move |_| part().into_iter().for_each(|part| drawing.select(part))
            on:pointerdown=move |event| {
                if let Some(part) = part() {
                    drawing.press(part, event);
                }
            }
        >
            <path class="link-target" d=path />
            <path class="link-line" d=path />
            <g class="link-icon" transform=icon_place>
                <circle r="7" />
                <path d="M-1.25 -3l3 3l-3 3" />
            </g>
            {input_name}
        </g>
    }
    .into_any()
}
