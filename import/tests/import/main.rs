mod broken;
mod formats;
mod fuzz;
mod keys;
mod links;
mod saved_files;
mod support;
