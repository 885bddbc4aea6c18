import { defineConfig } from "@playwright/test";
import { which } from "./support/programs.ts";

const chromium = process.env.CHROMIUM ?? which("chromium") ?? which("chromium-browser") ?? which("google-chrome");
/** The same engine with no browser around it, which takes a third less CPU. */
const shell = process.env.CHROMIUM ?? which("chromium-headless-shell") ?? chromium;
const launch = (executablePath?: string) => ({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const journeys = "journeys/**/*.spec.ts";
const viewport = { width: 1440, height: 900 };
/** A journey that passes on a phone seldom fails with more room, and running each twice takes CI past its time. */
const phoneOnly = process.env.TANDEM_WIDTHS === "both" ? [] : [/@phone(?!.*@desktop)/];

export default defineConfig({
  testMatch: "**/*.spec.ts",
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  // Tests wait for events, so these only bound a failure. They are long enough for a debug build on a busy machine.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    screenshot: "only-on-failure",
    actionTimeout: 30_000,
    launchOptions: launch(shell),
  },
  projects: [
    { name: "protocol", testMatch: ["protocol/**/*.spec.ts", "failover/*.spec.ts"] },
    { name: "browsers", testMatch: "browsers/*.spec.ts" },
    { name: "desktop", testMatch: journeys, grepInvert: [/@installed/, ...phoneOnly], use: { viewport } },
    // Notifications and installing take the whole browser.
    { name: "installed", testMatch: journeys, grep: /@installed/, use: { viewport, launchOptions: launch(chromium) } },
    {
      name: "phone",
      grep: /@phone/,
      use: { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true },
    },
  ],
});
