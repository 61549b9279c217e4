//! The one HTML page. It holds no view: it loads the WASM, which draws them all.

use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;

use crate::assets::{SCRIPT, STYLESHEET, WASM};
use crate::{Host, policy};

/// Runs before the first paint, so that a chosen theme does not flash the other one.
const RESTORE_THEME: &str = "try { document.documentElement.dataset.theme = localStorage.theme ?? 'system' } catch {}";

pub async fn render(request: Request, host: Host, engine_addresses: Vec<String>) -> Response {
    let engines = policy::source_list(&engine_addresses);
    let mut response = leptos_axum::render_app_async(move || shell(host, engines.clone()))(request).await;
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}

fn shell(host: Host, engines: String) -> impl IntoView {
    let nonce = use_nonce().unwrap_or_default();
    let policy = HeaderValue::try_from(policy::header(&nonce, &engines)).expect("a policy is made of ASCII text");
    expect_context::<ResponseOptions>().insert_header(header::CONTENT_SECURITY_POLICY, policy);
    let start = format!(
        "import start from '{SCRIPT}';
         start({{ module_or_path: '{WASM}' }}).catch(error => {{
             document.getElementById('boot').textContent = 'Millrace could not start. Reload the page to try again.';
             throw error;
         }});"
    );
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="millrace-engines" content=engines />
                {matches!(host, Host::Engine).then(|| view! { <meta name="millrace-host" content="engine" /> })}
                <title>"Millrace"</title>
                <link rel="icon" type="image/svg+xml" href="/logo.svg" />
                <link rel="stylesheet" href=STYLESHEET />
                <script nonce=nonce.clone()>{RESTORE_THEME}</script>
                <script type="module" nonce=nonce>{start}</script>
            </head>
            <body>
                <div id="boot" role="status">
                    <img src="/logo.svg" alt="Loading Millrace" width="40" height="40" />
                    <noscript>"Millrace needs JavaScript and WebAssembly."</noscript>
                </div>
            </body>
        </html>
    }
}
