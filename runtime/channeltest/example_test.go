package channeltest_test

import (
	"fmt"
	"net/http"

	"github.com/agenc-go/agenc/runtime/channeltest"
)

// A stand-in for a platform embeds a Recorder, which is its Posts, and a Limit, which is its Throttle.
func ExampleRecorder() {
	var platform struct {
		channeltest.Recorder
		channeltest.Limit
	}
	post := func(text string) int { // its handler of a channel's requests
		if platform.Strikes() {
			return http.StatusTooManyRequests
		}
		platform.Record(channeltest.Post{Chat: channeltest.Group, Text: text})
		return http.StatusOK
	}
	platform.Throttle(1)
	fmt.Println(post("one"), post("two"), len(platform.Posts()))
	// Output: 200 429 1
}
