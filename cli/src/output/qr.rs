use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;

/// A QR code in block characters. They are drawn in the text's colour, which on most terminals is the light one.
pub fn terminal(text: &str) -> String {
    let Ok(code) = QrCode::with_error_correction_level(text, qrcode::EcLevel::L) else { return String::new() };
    code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build()
}
