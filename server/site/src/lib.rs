//! The browser application, built, embedded and served as one router.

mod assets;
mod policy;
mod shell;
#[cfg(test)]
mod tests;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::IntoResponse;

/// What serves the application. It has other pages for each.
#[derive(Clone, Copy)]
pub enum Host {
    Hub,
    Engine,
}

/// Serves the assets, and the page that starts the application at every other address that could be one of its views.
///
/// The router is a fallback only, so it can be merged with any other. `connect_origins` is asked on each page load
/// for the engines that the page may call; whatever is not a plain HTTP origin is left out.
pub fn router<F>(host: Host, connect_origins: impl Fn() -> F + Clone + Send + Sync + 'static) -> Router
where
    F: Future<Output = Vec<String>> + Send + 'static,
{
    // Rendering needs an executor. The only error is that one has been set already.
    let _ = any_spawner::Executor::init_tokio();
    Router::new().fallback(move |request: Request| async move {
        let path = request.uri().path();
        let reads = [Method::GET, Method::HEAD].contains(request.method());
        let mut response = match assets::find(path) {
            Some(asset) if reads => asset.respond(request.headers()),
            None if reads && is_view(path) => shell::render(request, host, connect_origins().await).await,
            _ => (StatusCode::NOT_FOUND, "There is nothing at this address.\n").into_response(),
        };
        response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        response
    })
}

/// A missing file or API route must not be answered with a page.
fn is_view(path: &str) -> bool {
    let reserved = matches!(path.split('/').nth(1), Some("api" | "assets"));
    let file = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    path.starts_with('/') && !reserved && !file
}
