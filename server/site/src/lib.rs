//! The browser application, built, embedded and served as one router.
