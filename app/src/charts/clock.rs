//! The clock by which a chart's times are written.

use js_sys::{Array, Date, Function, JSON, Reflect};
use serde_json::json;
use wasm_bindgen::{JsCast, JsValue};

use crate::kit::format;

/// Swedish happens to write a time as `2026-03-09 14:05:09`.
const LOCALE: &str = "sv-SE";

/// That of the named time zone, or else the browser's.
#[derive(Clone, Default, PartialEq)]
pub struct Clock(Option<String>);

impl Clock {
    /// Nothing, if the browser does not know the zone.
    pub fn of(zone: &str) -> Option<Self> {
        in_zone(0, zone).map(|_| Self(Some(zone.to_owned())))
    }

    pub fn date_time(&self, at: i64) -> String {
        self.0.as_ref().and_then(|zone| in_zone(at, zone)).unwrap_or_else(|| format::date_time(at))
    }

    /// By how many milliseconds it is ahead of UTC at that time.
    pub fn offset(&self, at: i64) -> i64 {
        Date::parse(&format!("{}Z", self.date_time(at).replace(' ', "T"))) as i64 - (at - at.rem_euclid(1000))
    }
}

/// Called by reflection, since an unknown zone throws.
fn in_zone(at: i64, zone: &str) -> Option<String> {
    let date = Date::new(&JsValue::from_f64(at as f64));
    let method: Function = Reflect::get(&date, &"toLocaleString".into()).ok()?.dyn_into().ok()?;
    let options = JSON::parse(&json!({"timeZone": zone}).to_string()).ok()?;
    method.apply(&date, &Array::of2(&LOCALE.into(), &options)).ok()?.as_string()
}
