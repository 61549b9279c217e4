//! The WASM entry point.

use wasm_bindgen::prelude::wasm_bindgen;

/// Replaces the page's loading mark with the application.
#[wasm_bindgen(start)]
pub fn start() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(millrace_app::App);
    if let Some(loading) = leptos::prelude::document().get_element_by_id("boot") {
        loading.remove();
    }
}
