//! Choosing a time zone.

use js_sys::{Array, Intl, Object, Reflect};
use leptos::prelude::*;

use crate::api::{self, Remote};
use crate::kit::{FieldError, TextField};

const UTC: &str = "UTC";

/// The zone that is stored, or else the browser's.
pub fn zone_of(stored: Option<String>) -> RwSignal<String> {
    RwSignal::new(stored.or_else(browser_zone).unwrap_or_else(|| UTC.to_owned()))
}

pub fn zone_field(value: RwSignal<String>, is_new: bool, error: FieldError) -> AnyView {
    let (zones, first) = (Remote::new(api::schedules::time_zones), value.get_untracked());
    // A browser may have an old name for its zone, which the hub does not know.
    Effect::new(move || {
        let is_unknown = zones.with(|all| !all.contains(&first)) == Some(true);
        if is_new && is_unknown && value.get_untracked() == first {
            value.set(UTC.to_owned());
        }
    });
    let options =
        move || zones.value.get().into_iter().flatten().map(|zone| view! { <option value=zone /> }).collect_view();
    view! {
        <TextField label="Time zone" value list="time-zones" required=true error />
        <datalist id="time-zones">{options}</datalist>
    }
    .into_any()
}

fn browser_zone() -> Option<String> {
    let options = Intl::DateTimeFormat::new(&Array::new(), &Object::new()).resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}
