// How many alerts have been raised since this tab was opened, or last showed the alerts.

export function unseenAlerts(status, looking) {
  if (!status) return 0;
  const latest = { id: status.latest_alert?.id ?? null, total: status.alerts };
  const seen = JSON.parse(sessionStorage.getItem("alerts seen"));
  if (looking || !seen) {
    sessionStorage.setItem("alerts seen", JSON.stringify(latest));
    return 0;
  }
  // Old alerts expire, so the total alone could hide a new one.
  return Math.max(latest.total - seen.total, latest.id && latest.id !== seen.id ? 1 : 0);
}
