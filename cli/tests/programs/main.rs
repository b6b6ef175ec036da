//! libibverbs programs under `plait exec`. `make programs` installs them and runs these tests.

mod cases;
mod site;
mod stock;
