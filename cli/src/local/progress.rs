//! The progress bar of `millrace run`. It is drawn only on a terminal.

use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use millrace_runtime::Progress;
use tokio::sync::watch;

use crate::output;

/// Follows a run until it ends: with a bar if the origin knows its size, and with a spinner otherwise.
pub async fn show(mut progress: watch::Receiver<Progress>) {
    let style = |template: &str| ProgressStyle::with_template(template).expect("the templates are well formed");
    let bar = ProgressBar::new_spinner().with_style(style("{spinner:.cyan} {wide_msg} {elapsed}"));
    if bar.is_hidden() {
        return;
    }
    let sized = style("{bar:20.cyan/dim} {percent:>3}% {wide_msg} {elapsed}").progress_chars("━╸─");
    bar.enable_steady_tick(Duration::from_millis(120));
    while progress.changed().await.is_ok() {
        let Progress { counts, extent, .. } = progress.borrow_and_update().clone();
        if let Some(extent) = extent.filter(|extent| extent.total > 0) {
            bar.set_style(sized.clone());
            bar.set_length(extent.total);
            bar.set_position(extent.done);
        }
        let rate = counts.records.input as f64 / bar.elapsed().as_secs_f64().max(0.001);
        bar.set_message(format!("{} ({}/s)", output::totals(counts.records), HumanCount(rate as u64)));
    }
    bar.finish_and_clear();
}
