package desktop

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const ticketLife = time.Hour

// ticket is the live view's credential. It is good for one desktop, and tells nothing of its token.
func (r record) ticket(until int64) string {
	mac := hmac.New(sha256.New, []byte(r.Token))
	fmt.Fprint(mac, until)
	return fmt.Sprintf("%s.%d.%x", r.ID, until, mac.Sum(nil))
}

// viewLink starts the view's own server. The desktop supplies the page, so it must not share the console's origin.
func (m *manager) viewLink(ctx context.Context, r record) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.life.Err(); err != nil {
		return "", err
	}
	if m.view == "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(m.cfg.ViewAddress, "127.0.0.1:0"))
		if err != nil {
			return "", fmt.Errorf("the live view cannot listen: %w", err)
		}
		server := &http.Server{Handler: http.HandlerFunc(m.serveView), ReadHeaderTimeout: 10 * time.Second}
		context.AfterFunc(m.life, func() { server.Close() })
		m.working.Go(func() { _ = server.Serve(listener) }) // until it is closed
		m.view = strings.TrimSuffix(cmp.Or(m.cfg.ViewURL, "http://"+listener.Addr().String()), "/")
	}
	ticket := r.ticket(time.Now().Add(ticketLife).Unix())
	return fmt.Sprintf("%s/%s/vnc.html?autoconnect=1&resize=scale&path=/%[2]s/websockify", m.view, ticket), nil
}

func (m *manager) serveView(w http.ResponseWriter, request *http.Request) {
	ticket, path, _ := strings.Cut(strings.TrimLeft(request.URL.Path, "/"), "/")
	id, rest, _ := strings.Cut(ticket, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	until, _ := strconv.ParseInt(expiry, 10, 64) // or 0, which is past
	p, _ := m.read(request.Context())            // or no desktops
	r := p.byID(id)
	if r == nil || time.Now().Unix() > until || !hmac.Equal([]byte(ticket), []byte(r.ticket(until))) || strings.Contains(path, "..") {
		http.Error(w, "This link is wrong or out of date. Ask for another with /desktop vnc.", http.StatusUnauthorized)
		return
	}
	proxy := httputil.ReverseProxy{
		Transport: m.guest(*r),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Method = &url.URL{Scheme: "http", Host: "guest", Path: "/view/" + path}, http.MethodGet
			r.Out.Header.Del("Cookie") // which browsers share between a host's ports
		},
		ModifyResponse: func(r *http.Response) error {
			r.Header.Del("Set-Cookie")
			r.Header.Del("Service-Worker-Allowed")
			r.Header.Set("Referrer-Policy", "no-referrer")
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	proxy.ServeHTTP(w, request)
}
